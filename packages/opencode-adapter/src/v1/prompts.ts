import { randomUUID } from 'node:crypto';
import type { PluginInput, ToolContext, ToolDefinition } from '@opencode-ai/plugin';
import { type Answer, type Asker, type Caller, type Effect, hasTool, type Need, permissionTool } from '../host.ts';
import { shownOf } from '../rules/shown.ts';
import { confirmKind, judgeByRules, type Rule } from './rules.ts';

interface Asked {
  id: string;
  sessionID: string;
  permission: string;
  always: string[];
  metadata?: { agyRequest?: string };
}

/** Gets the host to run a tool whose input is `input`, and prompts from inside it. */
type InTool = (input: Record<string, string>, prompt: Prompt, signal: AbortSignal) => Promise<Answer>;
type Prompt = (context: ToolContext) => Promise<Answer>;

/** OpenCode 1's permission prompt, which only a running tool can raise. */
export class Prompts {
  /** What the helper tool is to do, by the number of its call. */
  private readonly waiting = new Map<number, Prompt>();
  /** The last prompt in each session's line. The host applies one answer to all of a session's open prompts. */
  private readonly lines = new Map<string, Promise<unknown>>();
  private readonly open = new Map<string, Asked>();
  /** The host keeps "always" answers in memory and has no call to read them. */
  private readonly approved: Rule[] = [];
  private readonly withdrawn = new Set<string>();
  /** The host starts the plugin anew when its config changes. */
  private readonly agentRules = new Map<string, Rule[]>();
  private count = 0;

  readonly tool: ToolDefinition = {
    description: 'Used by the agy provider to raise a permission prompt. Never call it.',
    args: {},
    execute: async ({ n }, context) => (await this.waiting.get(Number(n))?.(context))?.type ?? 'nothing to ask',
  };

  constructor(private readonly client: PluginInput['client']) {}

  /** For a running stream, which has to have the host call the helper tool first. */
  fromStream(call: Caller, callTool: (name: string, input: object) => void): Asker {
    return this.asker(call.sessionId ?? '', call.agent ?? '', (input, prompt, signal) => {
      if (!hasTool(call, permissionTool)) throw new Error(`this chat's rules remove the tool ${permissionTool}`);
      const n = ++this.count;
      return new Promise((resolve, reject) => {
        const giveUp = (): void => void (this.waiting.delete(n) && resolve({ type: 'rejected' }));
        signal.addEventListener('abort', giveUp, { once: true });
        this.waiting.set(n, (context) => {
          this.waiting.delete(n);
          signal.removeEventListener('abort', giveUp);
          const answer = prompt(context);
          answer.then(resolve, reject);
          return answer;
        });
        // The host does not show a list. The number also keeps equal requests from looking like a loop.
        callTool(permissionTool, { ...input, n: [n] });
      });
    });
  }

  /** For a tool of ours that the host is already running. `show` adds to that tool's input, or takes it away again. */
  fromTool(context: ToolContext, show: (input?: Record<string, string>) => Promise<void>): Asker {
    return this.asker(context.sessionID, context.agent, async (input, prompt, signal) => {
      await show(input);
      try {
        return signal.aborted ? { type: 'rejected' } : await prompt(context);
      } finally {
        await show();
      }
    });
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

  private asker(sessionId: string, agent: string, inTool: InTool): Asker {
    // Read once, as the host does for a step of its own model.
    let rules: Rule[] | undefined;
    const judge = async (need: Need): Promise<Effect> => {
      rules ??= await this.readRules(sessionId, agent);
      return judgeByRules([...rules, ...this.approved], need);
    };
    const ask = async (need: Need, signal: AbortSignal): Promise<Answer> => {
      const effect = await judge(need);
      if (signal.aborted) return { type: 'rejected' };
      if (effect === 'deny') return { type: 'denied' };
      if (effect === 'allow' && !need.alwaysAsks) return { type: 'allowed' };
      const asked = effect === 'allow' ? confirmationOf(need) : need;
      if ((await judge(asked)) === 'allow') throw new Error("this chat's own rules would skip the prompt");
      // No listener would hear of it, and the prompt would stay.
      if (signal.aborted) return { type: 'rejected' };
      return inTool(inputOf(need), (context) => this.prompt(context, asked, signal), signal);
    };
    return { judge, ask: (need, signal) => this.inLine(sessionId, () => ask(need, signal)) };
  }

  private inLine(sessionId: string, ask: () => Promise<Answer>): Promise<Answer> {
    const answer = Promise.resolve(this.lines.get(sessionId)).then(ask);
    const leave = (): boolean => this.lines.get(sessionId) === last && this.lines.delete(sessionId);
    const last: Promise<unknown> = answer.then(leave, leave);
    this.lines.set(sessionId, last);
    return answer;
  }

  private async readRules(id: string, agent: string): Promise<Rule[]> {
    const [session, agents] = await Promise.all([
      this.client.session.get({ path: { id } }),
      this.agentRules.has(agent) ? undefined : this.client.app.agents(),
    ]);
    // The SDK's types still describe an older shape.
    for (const { name, permission } of agents?.data ?? []) {
      if (Array.isArray(permission)) this.agentRules.set(name, permission);
    }
    const agentRules = this.agentRules.get(agent);
    if (!agentRules || !session.data) throw new Error('its permission rules could not be read');
    return [...agentRules, ...((session.data as { permission?: Rule[] }).permission ?? [])];
  }

  private async prompt(context: ToolContext, need: Need, signal: AbortSignal): Promise<Answer> {
    const { permission, patterns, always } = need;
    const agyRequest = randomUUID();
    const asking: unknown = context.ask({ permission, patterns, always, metadata: { ...shownOf(need), agyRequest } });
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

/** The prompt shows the input of the tool that asks. Only a diff comes from the request. */
function inputOf(need: Need): Record<string, string> {
  const { diff: _, ...input } = shownOf(need);
  return need.shown ? input : { for: need.permission };
}

/** This prompt shows only the permission's name. */
function confirmationOf(need: Need): Need {
  const { command, ...rest } = inputOf(need);
  const subject = command === undefined ? Object.values(rest).join(' ') : `$ ${command}`;
  return { permission: `${confirmKind} ${subject}`, patterns: ['*'], always: [], shown: need.shown };
}
