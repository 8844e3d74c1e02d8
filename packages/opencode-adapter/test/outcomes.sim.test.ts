import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { always, once, rig } from './rig.ts';

afterEach(() => void vi.unstubAllEnvs());
const quota = 'Individual quota reached. Please upgrade your subscription to increase your limits. Resets in 1h42m21s.';
const goOn = expect.stringContaining('Go on from where you stopped');

describe('a failure that agy labels a success', () => {
  test.each([
    ['whole', [{ fail: quota }], ''],
    ['in pieces', [{ fail: quota, split: true }], '\n'],
    ['after partial text', [{ say: 'So far' }, { fail: quota, split: true }], 'So far\n'],
    ['after a step', [{ read: 'a' }, { fail: quota }], ''],
  ])('is an error: %s', async (_, steps, text) => {
    const { send, texts } = rig(always(...steps));
    const reply = await send('go');
    expect(reply).toMatchObject({ text, error: { kind: 'quota', message: expect.stringContaining(quota) } });
    expect(((reply.error?.resetsAt ?? 0) - Date.now()) / 60_000).toBeCloseTo(102.35, 0);
    expect(texts()).toEqual(['go']);
  });

  test.each([
    [
      'suspended',
      {
        fail: 'PERMISSION_DENIED (code 403): This service has been disabled in this account for violation of Terms of Service.',
        bare: true,
      },
    ],
    ['network', { fail: 'There was a network issue connecting to the server, please try again.' }],
    ['region', { fail: 'FAILED_PRECONDITION (code 400): User location is not supported for the API use.' }],
    ['failed', { fail: 'Agent execution terminated due to error.' }],
    ['failed', { say: '' }],
    ['refused', { stop: 'refusal' }],
  ] as const)('is final: %s %j', async (kind, step) => {
    const { send, texts } = rig(always(step));
    expect((await send('go')).error?.kind).toBe(kind);
    expect(texts()).toEqual(['go']);
  });

  test('is not found in an answer that quotes one, or in the output of a tool', async () => {
    const { send } = rig(always({ run: `echo '⚠ ${quota}'` }, { say: ['It said:', `\n⚠ ${quota}\n`] }), {
      permissions: 'allow',
    });
    expect(await send('go')).toMatchObject({ text: `It said:\n⚠ ${quota}\n`, error: undefined });
  });

  test('keeps the conversation, and spent quota closes only its own group of models', async () => {
    const { chat, texts, sim } = rig(once({ fail: quota }));
    const say = chat();
    await say('one');
    expect((await say('two')).error?.kind).toBe('quota');
    await say('three', { model: 'claude-opus-5-5' });
    expect(texts()).toEqual(['one', expect.stringMatching(/^two\s+three$/)]);
    expect(sim.prompts()[1]?.remembered).toBe(1);
  });
});

describe('before the prompt is sent', () => {
  test.each(['exit', 'network', 'capacity', 'login-stall', 'hang'] as const)(
    'a passing failure is tried once more: %s',
    async (fault) => {
      const { send, texts, sim } = rig(
        { startFaults: [fault] },
        { idleTimeoutMs: fault === 'hang' ? 2500 : undefined },
      );
      expect((await send('go')).text).toBe('echo: go');
      expect(texts()).toEqual(['go']);
      expect(sim.starts('acp').length).toEqual(2);
    },
  );

  test.each([
    ['0', 1],
    ['', 2],
    ['2', 3],
  ])('AGY_RETRY_ATTEMPTS=%s makes %i starts, and leaves the chat free', async (attempts, starts) => {
    vi.stubEnv('AGY_RETRY_ATTEMPTS', attempts);
    const { send, sim } = rig({ startFaults: Array(starts).fill({ fault: 'exit', stderr: 'panic: no good' }) });
    const { error } = await send('go', { session: 's' });
    expect(error).toMatchObject({ kind: 'crash', message: expect.stringContaining('panic: no good') });
    expect(readFileSync(/\(log: (.*)\)/.exec(error?.message ?? '')?.[1] ?? '', 'utf8')).toContain('panic: no good');
    expect(sim.starts('acp')).toHaveLength(starts);
    expect((await send('go', { session: 's' })).text).toBe('echo: go');
  });

  test.each(['suspended', 'signed-out'] as const)('%s is never tried again', async (fault) => {
    const { send, sim } = rig({ startFaults: [fault] });
    expect((await send('go')).error?.kind).toEqual(fault);
    expect(sim.starts('acp').length).toEqual(1);
  });

  test('a sign-in link stays out of the error and the logs', async () => {
    const { send, stateDir } = rig({ startFaults: ['login-stall', 'login-stall'] });
    const { error } = await send('go');
    const logs = readdirSync(join(stateDir, 'logs')).map((name) => readFileSync(join(stateDir, 'logs', name), 'utf8'));
    expect(error?.kind).toBe('signed-out');
    expect([error?.message, ...logs].join()).not.toContain('https://');
  });
});

describe('after the prompt is sent', () => {
  const expired = { fail: 'UNAUTHENTICATED (code 401): Request had invalid authentication credentials.', sticky: true };

  test.each([{ crash: 1 }, { crash: 1, holdPipeMs: 60_000 }, { hang: true } as const, expired])(
    '%j resumes in a new process, without the prompt',
    async (fault) => {
      const { send, sim } = rig(once({ say: 'So far. ' }, fault), {
        idleTimeoutMs: 'hang' in fault ? 2500 : undefined,
      });
      const reply = await send([
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: [{ type: 'text', text: 'go' }] },
      ]);
      expect(reply).toMatchObject({ text: expect.stringMatching(/^So far\. echo: /), error: undefined });
      const [first, second] = sim.prompts();
      expect(second).toMatchObject({
        text: goOn,
        conversationId: first?.conversationId,
        model: first?.model,
        systemAppend: 'Be brief.',
      });
      expect(second?.pid).not.toBe(first?.pid);
      if ('hang' in fault) expect(reply.reasoning).toContain('still waiting');
    },
  );

  test('a second crash is final', async () => {
    const { send, texts } = rig(always({ say: 'So far. ' }, { crash: 2 }));
    expect((await send('go')).error?.kind).toBe('crash');
    expect(texts()).toEqual(['go', goOn]);
  });

  test('every chat on a process that dies recovers, and the account is not paused', async () => {
    const { send, sim } = rig({ rules: [{ when: 'wait', steps: [{ say: 'So far. ' }, { hang: true }] }] });
    let speaking = 0;
    const onText = (text: string) =>
      text.startsWith('So far') && ++speaking === 6 && process.kill(sim.starts('acp')[0]?.pid ?? Number.NaN, 'SIGKILL');
    const replies = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => send(`wait ${n}`, { onText })));
    expect(replies.flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(sim.prompts().filter(({ text }) => text.startsWith('wait'))).toHaveLength(6);
    expect((await send('later')).text).toBe('echo: later');
  });

  test('the idle limit does not run while a tool does, and the limit on the whole turn always does', async () => {
    const { send, provider, texts } = rig(always({ run: 'sleep 2.5' }, { say: 'built' }), {
      permissions: 'allow',
      idleTimeoutMs: 2000,
    });
    await provider.prewarm();
    expect((await send('build')).text).toEqual('built');
    expect(texts()).toEqual(['build']);
    const capped = rig(always({ run: 'sleep 60' }), { permissions: 'allow', timeoutMs: 500 });
    expect((await capped.send('build')).error?.kind).toBe('timeout');
  });

  test("a cut answer is continued as one answer, without agy's notice, three times at most", async () => {
    const notice = 'Your previous response was cut off because it exceeded the output token limit. Continue.';
    const { send, texts, sim } = rig({
      rules: [
        { when: 'write', steps: [{ say: ['one, tw', notice] }, { stop: 'max_tokens' }] },
        { when: '', steps: [{ say: 'o, three' }] },
      ],
    });
    expect((await send('write')).text).toBe('one, two, three');
    sim.script(always({ say: 'x' }, { stop: 'max_tokens' }));
    const { text, reasoning, finish } = await send('more');
    expect(text).toBe('xxxx');
    expect(reasoning).toContain('still cut');
    expect(finish?.finishReason.unified).toBe('length');
    expect(texts()).toHaveLength(6);
  });

  test('junk lines and split characters do no harm, and reach no console', async () => {
    const logged = vi.spyOn(console, 'error');
    const junk = [
      'not json',
      '[1]',
      'null',
      '{"id":999,"result":{}}',
      '{"method":"session/update","params":{"update":7}}',
      '{"jsonrpc":"2.0","method":"x"}',
    ];
    const { send } = rig({ bytewise: true, ...always(...junk.map((raw) => ({ raw })), { say: '日本語\u2028🙂' }) });
    expect((await send('go')).text).toBe('日本語\u2028🙂');
    expect(logged).not.toHaveBeenCalled();
  });

  test('a line above 32 MB fails that turn, and the next one works', async () => {
    const { chat, texts } = rig(
      once({ think: 'hm' }, { raw: 'x'.repeat(1024), repeat: 40_000, newline: false }, { hang: true }),
    );
    const say = chat();
    expect((await say('one')).error).toMatchObject({ kind: 'protocol', message: expect.stringContaining('32 MB') });
    await say('two');
    expect(texts()).toEqual(['one', 'two']);
  });
});
