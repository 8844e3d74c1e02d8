import type { BackgroundJob, Step } from '../events/events.ts';
import { type Parent, Subagents } from './subagents.ts';

/** All that runs beside the model in one session. */
export class Jobs {
  readonly subagents: Subagents;
  /** Commands, servers and timers, by the id of the step that started each. */
  private readonly running = new Map<string, BackgroundJob>();
  /** The commands that the present turn waits for. */
  private readonly awaitedIds = new Set<string>();
  private readonly repeating = new Set<string>();

  constructor(private readonly parent: Parent) {
    this.subagents = new Subagents(parent);
  }

  list(): BackgroundJob[] {
    return [...this.running.values(), ...this.subagents.list()];
  }

  has(stepId: string): boolean {
    return this.running.has(stepId);
  }

  /** The jobs that hold a turn open. A server or a timer may never end. */
  awaited(): BackgroundJob[] {
    return [...[...this.awaitedIds].flatMap((id) => this.running.get(id) ?? []), ...this.subagents.list()];
  }

  /** The commands that run now may never end, and must not trap the user. */
  stopAwaitingCommands(): void {
    this.awaitedIds.clear();
  }

  /** agy has gone on without this step's result. */
  sendToBackground({ id, action }: Step, startedAt: number): void {
    if (action.kind !== 'command' || this.running.has(id)) return;
    if (!action.isDaemon) this.awaitedIds.add(id);
    this.start({ id, kind: action.isDaemon ? 'server' : 'command', title: action.command, startedAt });
  }

  /** Takes each step when it starts and when it ends. */
  read(step: Step): void {
    const { id, action, status, input } = step;
    this.subagents.read(step);
    if (status === 'running') return;
    if (action.kind !== 'timer')
      return this.end(id, status === 'done' ? 'done' : 'stopped', this.awaitedIds.has(id) ? Date.now() : undefined);
    if (status !== 'done') return;
    if (input.CronExpression) this.repeating.add(id);
    this.start({ id, kind: 'timer', title: action.prompt, startedAt: Date.now() });
  }

  /** The model has woken with no job's end to answer. agy does not say which timer it was. */
  timerFired(): void {
    const timer = this.list().find(({ id, kind }) => kind === 'timer' && !this.repeating.has(id));
    if (timer) this.end(timer.id, 'done');
  }

  /** agy has said that it is fully idle. Nobody knows whether it counts servers, and commands report their own end. */
  allIdle(): void {
    for (const { id, kind } of this.running.values()) if (kind === 'timer') this.end(id, 'done');
    this.subagents.concludeAll();
  }

  giveUpOnCommands(): void {
    for (const id of this.awaitedIds) this.end(id, 'stopped');
  }

  stopAll(): void {
    for (const id of this.running.keys()) this.end(id, 'stopped');
    this.subagents.stopAll();
  }

  private start(started: Omit<BackgroundJob, 'status'>): void {
    const job: BackgroundJob = { ...started, status: 'running' };
    this.running.set(job.id, job);
    this.parent.onJob(job);
  }

  end(id: string, status: 'done' | 'stopped', answerDueFrom?: number): void {
    const job = this.running.get(id);
    if (!job) return;
    for (const ids of [this.running, this.awaitedIds, this.repeating]) ids.delete(id);
    this.parent.onJob({ ...job, status }, answerDueFrom);
  }
}
