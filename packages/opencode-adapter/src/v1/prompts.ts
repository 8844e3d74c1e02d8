import { randomUUID } from 'node:crypto';
import { plainText } from '@opencode-agy/engine';
import type { PluginInput, ToolContext, ToolDefinition } from '@opencode-ai/plugin';
import type { Answer, Asker, Effect, Need } from '../host.ts';
import { permissionTool } from '../host.ts';
import { type Call, hasTool } from '../read-call/read-call.ts';
import { judgeByRules, type Rule } from './rules.ts';

interface Asked {
  id: string;
  sessionID: string;
  permission: string;
  always: string[];
  metadata?: { agyRequest?: string };
}

const toolStartsWithinMs = 15_000;

/** OpenCode 1's permission prompt, which only a running tool can raise. */
export class Prompts {
  /** What the helper tool is to do, for each session that is waiting for it to run. */
  private readonly waiting = new Map<string, (context: ToolContext) => Promise<Answer>>();
  private readonly open = new Map<string, Asked>();
  /** The host keeps "always" answers in memory and has no call to read them. */
  private readonly approved: Rule[] = [];
  private readonly withdrawn = new Set<string>();
  private count = 0;

  readonly tool: ToolDefinition = {
    description: 'Used by the agy provider to raise a permission prompt. Never call it.',
    args: {},
    execute: async (_, context) => (await this.waiting.get(context.sessionID)?.(context))?.type ?? 'nothing to ask',
  };

  constructor(private readonly client: PluginInput['client']) {}

  /** For a running stream, which has to have the host call the helper tool first. */
  fromStream(call: Call, callTool: (name: string, input: object) => void): Asker {
    const { sessionId = '', agent = '' } = call;
    return {
      judge: (need) => this.judge(sessionId, agent, need),
      ask: (need, signal) =>
        new Promise<Answer>((resolve, reject) => {
          if (!hasTool(call, permissionTool)) throw new Error(`this agent's rules remove the tool ${permissionTool}`);
          const giveUp = (): void => {
            done();
            if (signal.aborted) resolve({ type: 'rejected' });
            else reject(new Error(`it did not run the tool ${permissionTool}`));
          };
          const timer = setTimeout(giveUp, toolStartsWithinMs);
          const done = (): void => {
            clearTimeout(timer);
            signal.removeEventListener('abort', giveUp);
            this.waiting.delete(sessionId);
          };
          signal.addEventListener('abort', giveUp);
          this.waiting.set(sessionId, (context) => {
            done();
            const answer = this.ask(context, need, signal);
            answer.then(resolve, reject);
            return answer;
          });
          // The prompt for a command shows this input. The number keeps equal requests from looking like a loop.
          const subject =
            need.shown && 'command' in need.shown
              ? { command: plainText(need.shown.command) }
              : { for: need.permission };
          callTool(permissionTool, { ...subject, n: [++this.count] });
        }),
    };
  }

  /** For a tool of ours that the host is already running. */
  fromTool(context: ToolContext): Asker {
    return {
      judge: (need) => this.judge(context.sessionID, context.agent, need),
      ask: (need, signal) => this.ask(context, need, signal),
    };
  }

  onAsked(asked: Asked): void {
    this.open.set(asked.id, asked);
    this.takeDownWithdrawn();
  }

  onReplied({ requestID, reply }: { requestID: string; reply: string }): void {
    const asked = this.open.get(requestID);
    this.open.delete(requestID);
    if (reply !== 'always' || !asked) return;
    this.approved.push(
      ...asked.always.map((pattern) => ({ permission: asked.permission, pattern, action: 'allow' as const })),
    );
  }

  private async judge(id: string, agent: string, need: Need): Promise<Effect> {
    const [agents, session] = await Promise.all([this.client.app.agents(), this.client.session.get({ path: { id } })]);
    // The SDK's types still describe an older shape.
    const agentRules = agents.data?.find(({ name }) => name === agent)?.permission as unknown;
    const sessionRules = (session.data as { permission?: Rule[] } | undefined)?.permission ?? [];
    if (!Array.isArray(agentRules) || !session.data) throw new Error('its permission rules could not be read');
    return judgeByRules([...agentRules, ...sessionRules, ...this.approved], need);
  }

  private async ask(
    context: ToolContext,
    { permission, patterns, always, shown }: Need,
    signal: AbortSignal,
  ): Promise<Answer> {
    const agyRequest = randomUUID();
    const asking: unknown = context.ask({ permission, patterns, always, metadata: { ...shown, agyRequest } });
    if (!(asking instanceof Promise)) throw new Error('this version does not wait for your answer. Update OpenCode');
    // Stop leaves a prompt on the screen.
    const withdraw = (): void => {
      this.withdrawn.add(agyRequest);
      this.takeDownWithdrawn();
    };
    signal.addEventListener('abort', withdraw);
    try {
      await asking;
      return { type: 'allowed' };
    } catch (error) {
      const { name, feedback } = error as { name?: string; feedback?: string };
      if (name === 'PermissionDeniedError') return { type: 'denied' };
      if (name === 'PermissionRejectedError' || name === 'PermissionCorrectedError')
        return { type: 'rejected', feedback };
      throw error;
    } finally {
      signal.removeEventListener('abort', withdraw);
    }
  }

  private takeDownWithdrawn(): void {
    for (const { id: permissionID, sessionID: id, metadata } of this.open.values()) {
      if (!this.withdrawn.delete(metadata?.agyRequest ?? '')) continue;
      this.client
        .postSessionIdPermissionsPermissionId({ path: { id, permissionID }, body: { response: 'reject' } })
        .catch(() => {});
    }
  }
}
