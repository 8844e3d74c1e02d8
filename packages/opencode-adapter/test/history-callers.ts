import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { expect, onTestFinished } from 'vitest';
import { bundle } from '../../engine/test/state/bundle.ts';
import type { Order } from './history-host.ts';
import { assistant, rig, user } from './rig.ts';
import { storedByAgy } from './stored-by-agy.ts';

export type Faults = Omit<Order, 'call'>;
export type Identity = 'none' | 'session' | 'opencode';

const entry = new URL('../../../dist/index.js', import.meta.url).href;
const tools = [{ type: 'function' as const, name: 'record', inputSchema: { type: 'object' as const } }];
const rules = [
  { when: 'TOOL', steps: [{ say: 'Looking.' }, { mcp: 'record' }, { say: 'I have it.' }] },
  { when: '#', steps: [{ say: 'Let me ' }, { wait: 10 }, { say: 'see.' }] },
  { when: '', steps: [{ say: 'Going on.' }] },
];
const messagesIn = (text: string): string[] => text.match(/#\w+#/g) ?? [];
const resultsIn = (text: string): string[] => text.match(/%\w+%/g) ?? [];

/** Callers who share a host in a process of its own, which is started again whenever it has ended. */
export async function openCallers() {
  const program = await bundle(new URL('history-host.ts', import.meta.url));
  const { sim, options } = rig({ rules }, { tools: 'both', automation: true });
  let host: ChildProcess | undefined;
  let serial = 0;
  let reasoning = '';

  /** Undefined if the host dies. */
  async function call(order: Order): Promise<LanguageModelV3StreamPart[] | undefined> {
    host ??= fork(program, [entry, JSON.stringify(options)], { execArgv: [] });
    const over = new AbortController();
    host.send(order);
    const [reply] = await Promise.race([once(host, 'message', over), once(host, 'exit', over)]);
    over.abort();
    if (Array.isArray(reply)) return reply;
    expect(order.diesAtWrite ?? order.diesAtOnce, 'the host ended by itself').toBeDefined();
    host = undefined;
    return undefined;
  }

  async function quit(): Promise<void> {
    host?.disconnect();
    if (host) await once(host, 'exit');
    host = undefined;
  }
  onTestFinished(quit);

  function newCaller(identity: Identity) {
    const session = identity !== 'none' && { 'x-opencode-session-id': `ses_${++serial}` };
    const headers = { ...session, ...(identity === 'opencode' && { 'user-agent': 'opencode/1.19.5' }) };
    const screen: { id: string; messages: LanguageModelV3Message[] }[] = [];

    /** Asks for an answer to what is on the screen. The faults strike in request number `step`. */
    async function answer(faults: Faults = {}, step = 0): Promise<string> {
      for (let request = 0; ; request++) {
        const prompt = screen.flatMap(({ messages }) => messages);
        const agy = identity === 'opencode' ? { facts: { messageIds: screen.map(({ id }) => id) } } : {};
        const parts = await call({
          call: { prompt, headers, tools, providerOptions: { agy } },
          ...(request === step ? faults : { disk: faults.disk }),
        });
        if (!parts) return 'the host died';
        for (const part of parts) if (part.type === 'reasoning-delta') reasoning += part.delta;
        const failure = parts.find((part) => part.type === 'error');
        if (failure) return String(failure.error);
        const text = parts.map((part) => (part.type === 'text-delta' ? part.delta : '')).join('');
        const asked = parts.find((part) => part.type === 'tool-call' && part.toolName === 'record');
        screen.at(-1)?.messages.push(...(asked?.type === 'tool-call' ? toolRound(text, asked) : [assistant(text)]));
        if (asked) continue;
        check(parts.find((part) => part.type === 'finish')?.providerMetadata?.agy?.conversationId);
        return 'done';
      }
    }

    function check(conversation: unknown): void {
      const { prompts, all } = storedByAgy(conversation);
      const shown = JSON.stringify(screen);
      expect(messagesIn(prompts.join()), 'the messages that agy has heard').toEqual(messagesIn(shown));
      expect(new Set(resultsIn(all)), 'the tool results that agy has seen').toEqual(new Set(resultsIn(shown)));
      const latest = sim.prompts().findLast(({ conversationId }) => conversationId === conversation);
      expect(latest?.remembered, 'the messages that its process remembers').toBe(prompts.length - 1);
    }

    const type = (text = `#${++serial}#`) => screen.push({ id: `msg_${++serial}`, messages: [user(text)] });
    return { type, typeToolRequest: () => type(`#${++serial}# TOOL`), undo: () => screen.pop(), answer };
  }

  function toolRound(text: string, { toolCallId }: { toolCallId: string }): LanguageModelV3Message[] {
    const called = { toolCallId, toolName: 'record' };
    return [
      {
        role: 'assistant',
        content: [
          { type: 'text', text },
          { type: 'tool-call', ...called, input: {} },
        ],
      },
      { role: 'tool', content: [{ type: 'tool-result', ...called, output: { type: 'text', value: `%${++serial}%` } }] },
    ];
  }

  return { newCaller, quit, reasoning: () => reasoning };
}
