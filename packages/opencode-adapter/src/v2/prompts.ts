import { randomUUID } from 'node:crypto';
import type { Plugin } from '@opencode/plugin';
import { visibleText } from '@opencode-agy/chat';
import type { Answer, Asker, Effect, Need } from '../host.ts';
import { unknownKind } from '../host.ts';
import { shownOf } from '../rules/shown.ts';
import { matches } from '../rules/wildcard.ts';

interface Chat {
  sessionID: string;
  agent: string;
}

/** OpenCode 2's permission rules and prompt. */
export class Prompts {
  /** The dry runs under way, with what the rules said. */
  private readonly dryRuns = new Map<string, Effect | undefined>();
  /** A session's rules are replaced as a whole, so of two updates at once, one would be lost. */
  private lastUpdate = Promise.resolve();

  constructor(private readonly context: Plugin.Context) {}

  async install(): Promise<void> {
    await this.context.permission.hook('evaluate', (request) => {
      // The rules have had their say by now. They must not judge a prompt again by the text that it shows.
      if (request.metadata?.agyRequest) request.effect = 'ask';
      // The host has no call that evaluates its rules and saved approvals. A request that we let through here is one.
      const id = String(request.metadata?.agyDryRun);
      if (!this.dryRuns.has(id)) return;
      this.dryRuns.set(id, request.effect);
      request.effect = 'allow';
    });
  }

  asker(chat: Chat): Asker {
    return { judge: (need) => this.judge(chat, need), ask: (need, signal) => this.ask(chat, need, signal) };
  }

  private async judge(chat: Chat, need: Need): Promise<Effect> {
    if (need.permission.startsWith(unknownKind)) {
      const askByDefault = (): Promise<void> => this.askByDefault(chat, need.permission);
      this.lastUpdate = this.lastUpdate.then(askByDefault, askByDefault);
      await this.lastUpdate;
    }
    const agyDryRun = randomUUID();
    this.dryRuns.set(agyDryRun, undefined);
    try {
      const { type } = await this.assert(chat, need, { agyDryRun });
      return type === 'allowed' ? (this.dryRuns.get(agyDryRun) ?? 'ask') : 'deny';
    } finally {
      this.dryRuns.delete(agyDryRun);
    }
  }

  private async ask(chat: Chat, need: Need, signal: AbortSignal): Promise<Answer> {
    const effect = await this.judge(chat, need);
    if (effect === 'allow' && !need.alwaysAsks) return { type: 'allowed' };
    for (const patterns of effect === 'deny' ? [] : waysToShow(need)) {
      const answer: Answer = signal.aborted
        ? { type: 'rejected' }
        : await this.prompt(chat, { ...need, patterns }, signal);
      if (answer.type !== 'denied') return answer;
    }
    return { type: 'denied' };
  }

  private async prompt(chat: Chat, need: Need, signal: AbortSignal): Promise<Answer> {
    const { permission } = this.context;
    const { sessionID } = chat;
    const agyRequest = randomUUID();
    let isOpen = true;
    // Stop leaves a prompt on the screen, and may come just before it is up.
    const withdraw = async (): Promise<void> => {
      const ours = (await permission.list({ sessionID })).find(({ metadata }) => metadata?.agyRequest === agyRequest);
      if (ours) await permission.reply({ sessionID, requestID: ours.id, decision: 'reject' });
      else if (isOpen) setTimeout(onAbort, 50);
    };
    const onAbort = (): void => void withdraw().catch(() => {});
    signal.addEventListener('abort', onAbort);
    try {
      return await this.assert(chat, need, { ...shownOf(need), agyRequest });
    } finally {
      isOpen = false;
      signal.removeEventListener('abort', onAbort);
    }
  }

  private async assert(
    chat: Chat,
    { permission, patterns, always }: Need,
    metadata: Record<string, string>,
  ): Promise<Answer> {
    try {
      await this.context.permission.assert({
        ...chat,
        action: permission,
        resources: patterns,
        save: always,
        metadata,
      });
      return { type: 'allowed' };
    } catch (thrown) {
      const { _tag: tag, feedback } = ((thrown as { error?: object }).error ?? thrown) as {
        _tag?: string;
        feedback?: string;
      };
      if (tag === 'Permission.BlockedError') return { type: 'denied' };
      if (tag === 'Permission.DeclinedError' || tag === 'Permission.CorrectedError')
        return { type: 'rejected', feedback };
      throw thrown;
    }
  }

  /** The host allows what no rule mentions. A rule of the session's changes that and leaves the user's own in force. */
  private async askByDefault({ sessionID, agent }: Chat, action: string): Promise<void> {
    const { context } = this;
    const [{ data }, session] = await Promise.all([
      context.agent.get({ agentID: agent }),
      context.session.get({ sessionID }),
    ]);
    const permissions = session.permissions ?? [];
    const deciding = [...data.permissions, ...permissions].findLast(
      (rule) => rule.resource === '*' && matches(rule.action, action),
    );
    if (deciding?.action !== '*' || deciding.effect !== 'allow') return;
    await context.session.update({
      sessionID,
      permissions: [...permissions, { action, resource: '*', effect: 'ask' }],
    });
  }
}

/**
 * The prompt shows a request's patterns, which for a command are only its parts. So the whole command takes their
 * place, and where a rule that denies `*` would catch that, it follows a part as a comment.
 */
function waysToShow({ patterns, shown }: Need): string[][] {
  const whole = shown?.command === undefined ? [] : [[shown.command], [`${patterns[0]} # part of:\n${shown.command}`]];
  return [...whole, patterns].map((way) => way.map(visibleText));
}
