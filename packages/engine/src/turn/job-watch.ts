import type { BackgroundJob } from '../events/events.ts';
import { isAtLeast } from '../process/installation.ts';
import { oneLine } from '../text/plain-text.ts';
import { Subagents } from '../transport/subagents.ts';
import type { Conversation, ConversationSpec, WireEvent } from '../transport/transport.ts';
import type { TurnContext } from './context.ts';
import type { Judge } from './judge.ts';
import type { Turn } from './turn.ts';

/** Tells the user of background work, and knows when it explains agy's silence. */
export class JobWatch {
  /** The commands that have started since the model last spoke. */
  private readonly commands = new Set<string>();
  /** For a transport that keeps no jobs itself. */
  private readonly subagents?: Subagents;
  private endWait?: () => void;
  /** The ids of the jobs that the last line named. */
  private announced?: string;
  private hasCheckedVersion = false;

  constructor(
    private readonly context: TurnContext,
    { account, directory }: ConversationSpec,
    private readonly turn: Turn,
    private readonly conversation: Conversation,
    private readonly judge: Judge,
  ) {
    if (conversation.background) return;
    const onJob = (job: BackgroundJob): void => this.report(job);
    this.subagents = new Subagents({
      agyDir: account.agyDir,
      guest: account.guest,
      id: conversation.id,
      directory,
      onJob,
    });
  }

  get isBusy(): boolean {
    const jobs = (this.conversation.background ?? this.subagents)?.list() ?? [];
    return this.commands.size > 0 || jobs.some(({ kind }) => kind === 'subagent');
  }

  get isModelIdle(): boolean {
    return this.endWait !== undefined || (this.commands.size > 0 && !this.turn.isWaiting);
  }

  read(event: WireEvent): void {
    switch (event.type) {
      case 'text':
      case 'thought':
      case 'context':
        return this.commands.clear();
      case 'step': {
        const { id, action, status } = event.step;
        if (action.kind === 'command' && status === 'running') this.commands.add(id);
        else this.commands.delete(id);
        return this.subagents?.read(event.step);
      }
      case 'permission':
        if (event.subagentId) this.subagents?.noteStep(event.subagentId, event.step, true);
        return;
      case 'job':
        return this.report(event.job);
      case 'waiting':
        return this.waitFor(event.jobs);
    }
  }

  waitFor(jobs: BackgroundJob[]): void {
    if (jobs.length === 0) {
      this.endWait?.();
      this.endWait = undefined;
      return;
    }
    this.endWait ??= this.turn.wait();
    const ids = jobs.map(({ id }) => id).join();
    if (ids === this.announced) return;
    this.announced = ids;
    const names = jobs.map(({ kind, title }) => `${kind === 'subagent' ? 'the subagent ' : ''}"${oneLine(title, 60)}"`);
    this.turn.emit({ type: 'progress', text: `… Waiting for ${names.join(' and ')}` });
  }

  /** Reads the results of the subagents that the prompt has waited for. */
  async settle(): Promise<void> {
    await this.subagents?.look();
  }

  close(): void {
    this.subagents?.stopAll();
  }

  private report({ ended, ...job }: BackgroundJob): void {
    if (job.kind === 'subagent' && !this.hasCheckedVersion) this.checkVersion().catch(() => {});
    if (!ended) return this.turn.emit({ type: 'job', job });
    for (const reported of ended.steps) {
      const step = this.judge.marked(reported, ended.conversationId);
      this.turn.emit({ type: 'step', step: step.denial ? { ...step, status: 'failed' } : step });
    }
  }

  private async checkVersion(): Promise<void> {
    this.hasCheckedVersion = true;
    const version = await this.context.installation.version();
    if (isAtLeast(version, '1.5.16')) return;
    const text = `agy ${version} cannot pass on a subagent's requests, so one that needs approval may hang. Run \`agy update\`.`;
    this.turn.emit({ type: 'notice', text, standing: true });
  }
}
