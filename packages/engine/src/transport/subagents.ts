import { isDeepStrictEqual } from 'node:util';
import { readCommandOutput } from '../events/command-output.ts';
import type { Action, BackgroundJob, Step } from '../events/events.ts';
import { readAction } from '../events/read-action.ts';
import { type EndedCall, readSubagentLinks, readSubagentProgress } from '../transcript/read-subagents.ts';
import type { Guest } from '../wsl/guest.ts';

export interface Parent {
  agyDir: string;
  guest?: Guest;
  id: string;
  directory: string;
  /** `answerDueFrom` is when a job's end gave the model something to answer. */
  onJob(job: BackgroundJob, answerDueFrom?: number): void;
}

interface Subagent {
  job: BackgroundJob;
  /** False until the step that starts it has succeeded. */
  isShown: boolean;
  conversationId?: string;
  /** The hook reports its steps, sooner than its transcript does. */
  isHooked?: boolean;
  /** Its model has stopped, but only to wait for a job of its own. */
  isWaiting?: boolean;
  /** The steps that have had a verdict, and no result yet. */
  open: Step[];
}

const pollMs = 500;
const linkedWithinMs = 3000;

/** Follows a conversation's subagents. agy says only that one has started: the rest is in its files and at the hook. */
export class Subagents {
  /** When the parent's model was last called, in epoch milliseconds. */
  parentCalledAt = 0;
  private readonly running = new Set<Subagent>();
  private readonly roles = new Map<string, string>();
  /** The results that have been passed on, as `<conversation id>:<index>`. */
  private readonly reported = new Set<string>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly parent: Parent) {}

  list(): BackgroundJob[] {
    return this.running.size === 0 ? [] : [...this.running].flatMap(({ job, isShown }) => (isShown ? job : []));
  }

  roleOf(conversationId: string): string | undefined {
    return this.roles.get(conversationId);
  }

  /** Takes each of the parent's steps. */
  read({ id, name, action, status, input }: Step): void {
    if (name === 'manage_subagents' && input.Action === 'kill' && status === 'done') return this.killed(input);
    if (action.kind !== 'subagent') return;
    let subagent = [...this.running].find(({ job }) => job.id === id);
    if (status === 'failed' || status === 'unfinished') return subagent && this.end(subagent, 'stopped');
    subagent ??= this.add(id, action.role, action.prompt);
    if (status === 'done' && !subagent.isShown) this.update(subagent, {});
  }

  noteStep(conversationId: string, step: Step, isHooked: boolean): void {
    const subagent = this.find(conversationId) ?? this.link(conversationId, step.subagent ?? 'Subagent');
    subagent.isHooked ||= isHooked;
    subagent.isWaiting = false;
    if (subagent.job.step?.id === step.id) return;
    subagent.open.push(step);
    this.update(subagent, { step });
  }

  noteStop(conversationId: string, role: string, fullyIdle: boolean): void {
    const subagent = this.roles.has(conversationId) ? this.find(conversationId) : this.link(conversationId, role);
    if (!subagent) return;
    subagent.isWaiting = !fullyIdle;
    if (fullyIdle) void this.conclude(subagent, Date.now());
  }

  /** agy has said that nothing is running. */
  concludeAll(): void {
    for (const subagent of this.running) void this.conclude(subagent);
  }

  stopAll(): void {
    for (const subagent of this.running) this.end(subagent, 'stopped');
  }

  /** Reads their files now. */
  async look(): Promise<void> {
    clearTimeout(this.timer);
    if (this.running.size === 0) return;
    await this.findLinks();
    await Promise.all([...this.running].map((subagent) => this.follow(subagent)));
    this.lookLater();
  }

  private lookLater(): void {
    clearTimeout(this.timer);
    if (this.running.size > 0) this.timer = setTimeout(() => this.look(), pollMs).unref();
  }

  private async findLinks(): Promise<void> {
    const first = [...this.running].find(({ conversationId }) => !conversationId);
    if (!first) return;
    const { agyDir, id } = this.parent;
    for (const link of await readSubagentLinks(agyDir, id, first.job.startedAt - 1000))
      if (!this.roles.has(link.id) && this.unlinked(link.role)) this.link(link.id, link.role ?? first.job.title);
  }

  private async follow(subagent: Subagent): Promise<void> {
    const { conversationId, job, isShown } = subagent;
    if (!isShown) return;
    if (!conversationId) {
      // One that has left no trace must not hold a turn open for ever.
      if (Date.now() - job.startedAt > linkedWithinMs) this.end(subagent, 'done');
      return;
    }
    const { agyDir, directory, guest } = this.parent;
    const { call, ended, result, at = 0 } = (await readSubagentProgress(agyDir, conversationId)) ?? {};
    this.reportEnded(subagent, ended);
    const id = `${conversationId}:${call?.index}`;
    if (call && !subagent.isHooked && subagent.job.step?.id !== id) {
      const { name, input } = call;
      const action = readAction(name, input, directory, {}, guest);
      const step: Step = { id, name, input, action, status: 'running', directory, judged: false, subagent: job.title };
      this.update(subagent, { step });
    }
    if (result !== undefined && (!subagent.isWaiting || this.parentCalledAt > at))
      this.end(subagent, 'done', result, at);
  }

  private async conclude(subagent: Subagent, at?: number): Promise<void> {
    await this.findLinks();
    const { conversationId: id } = subagent;
    const progress = id ? await readSubagentProgress(this.parent.agyDir, id) : undefined;
    this.reportEnded(subagent, progress?.ended);
    this.end(subagent, 'done', progress?.result, at);
  }

  private reportEnded(subagent: Subagent, calls: EndedCall[] = []): void {
    const { conversationId, job, open } = subagent;
    const ended = calls.flatMap(({ index, name, input, output, hasFailed, at }): Step | [] => {
      const id = `${conversationId}:${index}`;
      // One that a message has woken also has the steps of its earlier task in its transcript.
      if (this.reported.has(id) || at < job.startedAt - 2000) return [];
      this.reported.add(id);
      const { directory, guest } = this.parent;
      const actionIn = (folder: string): Action => readAction(name, input, folder, {}, guest);
      const place = open.findIndex((step) => isDeepStrictEqual(step.action, actionIn(step.directory)));
      const unasked = { id, name, input, action: actionIn(directory), directory, judged: false };
      const [step = unasked] = place < 0 ? [] : open.splice(place, 1);
      if (step.action.kind === 'bookkeeping') return [];
      return { ...step, ...readCommandOutput(output), subagent: job.title, status: hasFailed ? 'failed' : 'done' };
    });
    if (ended.length > 0 && conversationId && this.running.has(subagent))
      this.parent.onJob({ ...job, ended: { conversationId, steps: ended } });
  }

  private killed(input: Step['input']): void {
    const all = [...this.running];
    const named = all.filter(({ conversationId: id }) => id && JSON.stringify(input).includes(id));
    for (const subagent of named.length > 0 ? named : all) this.end(subagent, 'stopped');
  }

  private find(conversationId: string): Subagent | undefined {
    return [...this.running].find((subagent) => subagent.conversationId === conversationId);
  }

  private unlinked(role?: string): Subagent | undefined {
    return [...this.running].find(({ conversationId, job }) => !conversationId && (role ?? job.title) === job.title);
  }

  /** Only the role ties a subagent to the step that started it. One that a swarm or a message woke has no such step. */
  private link(conversationId: string, role: string): Subagent {
    const subagent = this.unlinked(role) ?? this.add(conversationId, role);
    this.roles.set(conversationId, role);
    return Object.assign(subagent, { conversationId });
  }

  private add(id: string, title: string, task?: string): Subagent {
    const job: BackgroundJob = { id, kind: 'subagent', title, task, status: 'running', startedAt: Date.now() };
    const subagent = { job, isShown: false, open: [] };
    this.running.add(subagent);
    this.lookLater();
    return subagent;
  }

  private update(subagent: Subagent, change: Partial<BackgroundJob>): void {
    if (!this.running.has(subagent)) return;
    subagent.isShown = true;
    subagent.job = { ...subagent.job, ...change };
    this.parent.onJob(subagent.job);
  }

  private end(subagent: Subagent, status: 'done' | 'stopped', result?: string, at?: number): void {
    if (!this.running.delete(subagent) || (!subagent.isShown && status === 'stopped')) return;
    this.parent.onJob({ ...subagent.job, status, result, step: undefined }, at);
  }
}
