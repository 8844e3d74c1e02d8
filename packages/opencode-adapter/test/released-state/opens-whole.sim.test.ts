import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { LanguageModelV3CallOptions, LanguageModelV3Message } from '@ai-sdk/provider';
import type { AgyOptions } from '@opencode-agy/chat';
import { defaultConfig, Engine, readQuota, summarise } from '@opencode-agy/engine';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Delegations } from '../../src/tools/delegate/delegations.ts';
import { providerOn, released, stored, unpack } from './unpack.ts';

const setClock = (laterMs: number): unknown =>
  vi.useFakeTimers({ toFake: ['Date'], now: released.writtenAt + laterMs, shouldAdvanceTime: true });
afterEach(() => void vi.useRealTimers());

/** The user's and the assistant's messages in turn. */
const chat = (...texts: string[]): LanguageModelV3Message[] =>
  texts.map((text, index) => ({ role: index % 2 ? 'assistant' : 'user', content: [{ type: 'text', text }] }));

const inOpenCode = (
  messageIds: string[],
  promptIds: (string | null)[] = messageIds,
): Partial<LanguageModelV3CallOptions> => ({
  headers: { 'user-agent': 'opencode/1.18.0', 'x-agy-kind': 'chat' },
  providerOptions: { agy: { facts: { messageIds, promptIds } } },
});

describe('a chat from the released version', () => {
  const rows: [string, LanguageModelV3Message[], Partial<LanguageModelV3CallOptions>?, AgyOptions?][] = [
    ['ses_plain', chat('one', 'echo: one', 'two', 'echo: two', 'next')],
    [
      'ses_host',
      chat('first', 'echo: first', 'second', 'echo: second', 'next'),
      inOpenCode(['msg_1', 'msg_2', 'msg_3']),
    ],
    [
      'ses_compacted',
      chat('What did we do so far?', 'The user likes plums.', 'next'),
      inOpenCode(['msg_9'], [null, 'msg_9']),
    ],
    ['ses_linked', chat('next')],
    ['ses_shared', chat('in the terminal', 'echo: in the terminal', 'next')],
    ['ses_scratch', chat('in scratch', 'echo: in scratch', 'next'), {}, { workdirMode: 'scratch' }],
  ];

  test.each(rows.map(([session, prompt, call = {}, options = {}]) => ({ session, prompt, call, options })))(
    '$session goes on in its conversation, which hears only the new message',
    async ({ session, prompt, call, options }) => {
      // The stored pause is over by then.
      setClock(600_000);
      const root = unpack();
      const { provider, sim } = providerOn(root, options);
      const headers = { ...call.headers, 'x-opencode-session-id': session };
      const { content } = await provider('gemini-3.8-flash').doGenerate({ ...call, prompt, headers });
      const [{ conversationId, directory }] = stored(`bindings/${session}.json`);
      expect(sim.prompts()).toMatchObject([{ conversationId, text: 'next', cwd: directory.replace('{root}', root) }]);
      expect(JSON.stringify(content)).not.toContain('personal plan');
      expect(readdirSync(root, { recursive: true }).join()).not.toContain('.damaged');
    },
  );

  test('with no session id is answered by a conversation that knows its start', async () => {
    setClock(600_000);
    const root = unpack();
    const { provider, sim } = providerOn(root, { directory: '/tmp' });
    await provider('gemini-3.8-flash').doGenerate({ prompt: chat('no id', 'echo: no id', 'next') });
    const [heard] = sim.prompts();
    expect(heard?.remembered ? 'no id' : heard?.text).toContain('no id');
    expect(readdirSync(root, { recursive: true }).join()).not.toContain('.damaged');
  });
});

describe("the released version's other files", () => {
  function open(): { engine: Engine; stateDir: string } {
    setClock(0);
    const stateDir = join(unpack(), 'state');
    return { engine: new Engine({ ...defaultConfig(), stateDir }), stateDir };
  }

  test('the limiter keeps its counts, its pause and its spent quota', () => {
    const { lanes, breaker, spent } = stored('limiter/default.json');
    const status = open().engine.limiter('default').status();
    expect(status.lanes.interactive.inWindow).toBe(lanes.interactive.today);
    expect(status.breaker).toEqual({ state: 'open', ...breaker });
    expect(status.closedGroups).toEqual(spent);
  });

  test("the limiter keeps the day's count", () => {
    vi.stubEnv('TZ', 'UTC');
    expect(open().engine.limiter('default').status().lanes.interactive.today).toBe(15);
    vi.unstubAllEnvs();
  });

  test('every conversation keeps its stamp', () => {
    const { engine, stateDir } = open();
    const names = readdirSync(join(stateDir, 'conversations'));
    const records = names.map((name) => engine.conversations.read(name.replace('.json', '')));
    expect(records).toEqual(names.map((name) => stored(`conversations/${name}`)));
  });

  test('the models are listed', () => {
    expect(open().engine.catalog.cached('default')?.models).toEqual(stored('models/default.json').models);
  });

  test('the context sizes are known', () => {
    expect(open().engine.catalog.contextSize('gemini-3.8-flash-high')).toBe(500_000);
  });

  test('the quota is shown', () => {
    expect(readQuota(open().stateDir, 'default')).toEqual(stored('quota/default.json'));
  });

  test('a delegated task can be continued', () => {
    const [{ conversationId, account, model }] = stored('delegations/ses_plain.json');
    expect(new Delegations(open().stateDir, 'ses_plain').read()).toMatchObject([{ conversationId, account, model }]);
  });

  test('every request is counted', async () => {
    const { total } = await summarise(new Engine({ ...defaultConfig(), stateDir: open().stateDir }));
    expect(total).toMatchObject({ requests: 16, errorKinds: { quota: 1, 'rate-limit': 1 } });
  });
});
