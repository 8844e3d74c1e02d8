import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { AgyCallbacks, AgyPermissionRequest } from '../../src/public.d.ts';
import { always, once, rig } from '../rig.ts';

const write = { write: 'a.txt', content: 'x' };
const writeAndTell = always(write, { sayResult: true });
const yes = () => vi.fn((_: AgyPermissionRequest) => true);

describe('onPermission', () => {
  test('is asked once, before the step runs, and not about a look at the project', async () => {
    const seen: object[] = [];
    const onPermission = (request: AgyPermissionRequest) =>
      seen.push({ ...request, hasRun: existsSync(join(directory, 'a.txt')) }) > 0;
    const { send, directory } = rig(always({ read: 'b.txt' }, write, { say: 'ok' }), { onPermission });
    writeFileSync(join(directory, 'b.txt'), 'b');
    await send('go', { providerOptions: { agy: { sessionId: 'job-1' } } });
    expect(seen).toMatchObject([
      {
        title: 'write_file (path: a.txt)',
        action: { kind: 'edit', path: join(directory, 'a.txt') },
        permissions: ['edit'],
        diff: expect.stringContaining('+x'),
        sessionId: 'job-1',
        hasRun: false,
      },
    ]);
    expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('x');
  });

  test('is told when a step leaves the project, changes what agy runs, or reads secrets', async () => {
    const onPermission = vi.fn((_: AgyPermissionRequest) => false);
    const steps = [{ ...write, write: 'link/a.txt' }, { ...write, write: '.agents/hooks.json' }, { read: '.env' }];
    const { send, directory } = rig(always(...steps, { say: 'ok' }), { onPermission });
    symlinkSync(dirname(directory), join(directory, 'link'));
    await send('go');
    expect(onPermission.mock.calls.map(([{ permissions }]) => permissions)).toEqual([
      ['edit', 'external_directory'],
      ['edit', 'bash'],
      ['read'],
    ]);
  });

  test.each([
    ['false', () => false, 'did not allow it', 'Go on without it'],
    ['feedback', async () => ({ allow: false, feedback: 'Use b.txt.' }), 'did not allow it', 'Use b.txt.'],
    ['a rejection', () => Promise.reject(new Error('private')), 'threw "private"', 'Go on without it'],
    ['a throw', () => JSON.parse('private'), 'onPermission threw', 'Go on without it'],
    ['nothing', () => {}, 'neither a boolean', 'Go on without it'],
    ['something truthy', () => ({ allow: 'no' }), 'neither a boolean', 'Go on without it'],
  ])('denies with %s, and agy goes on', async (_, onPermission, warning, agyHears) => {
    const { send, directory } = rig(writeAndTell, { onPermission } as AgyCallbacks);
    const { text, warnings } = await send('go');
    expect(readdirSync(directory)).toEqual([]);
    expect(warnings).toContainEqual({ type: 'other', message: expect.stringContaining(warning) });
    expect(text).toContain(agyHears);
    expect(text).not.toContain('private');
  });

  test.each([
    ['plan mode', {}, { 'x-agy-agent': 'plan' }],
    ['"deny"', { permissions: 'deny' }, {}],
  ] as const)('cannot overrule %s', async (_, options, headers) => {
    const onPermission = yes();
    const { send, directory } = rig(writeAndTell, { ...options, onPermission });
    await send('go', { headers });
    expect(readdirSync(directory)).toEqual([]);
    expect(onPermission).not.toHaveBeenCalled();
  });

  test("cannot open the hook's folder to agy", async () => {
    const onPermission = yes();
    const { send, sim } = rig({}, { onPermission });
    await send('one');
    const argv = sim.starts('acp')[0]?.argv.join(' ') ?? '';
    const path = join(/--add-dir[ =](\S+)/.exec(argv)?.[1] ?? '', 'a.txt');
    sim.script(always({ ...write, write: path }, { say: 'ok' }));
    expect((await send('two')).reasoning).toContain('✗ write_file');
    expect(existsSync(path)).toBe(false);
    expect(onPermission).not.toHaveBeenCalled();
  });

  test('that never answers does not outlast an abort', async () => {
    const stop = new AbortController();
    const onPermission = vi.fn((_: AgyPermissionRequest) => new Promise<boolean>(() => stop.abort()));
    const { send } = rig(once(write), { onPermission });
    expect((await send('go', { abortSignal: stop.signal })).finish?.finishReason.raw).toBe('cancelled');
    await expect.poll(() => onPermission.mock.calls[0]?.[0].signal.aborted).toBe(true);
  });

  test.each([
    [{ onPermission: 'ask' }, '"onPermission" must be a function, got string'],
    [{ onPermission: () => false, permissions: 'allow' }, 'without calling "onPermission"'],
  ])('fails the call when it could never be called: %j', async (options, message) => {
    const { error } = await rig({}, options as AgyCallbacks).send('go');
    expect(error).toMatchObject({ kind: 'bad-input', message: expect.stringContaining(message) });
  });
});

describe('onQuestion', () => {
  const asking = always({ ask: 'Which?', options: ['red', 'blue'] }, { sayResult: true });

  test("gets agy's question, and agy gets the answer", async () => {
    const onQuestion = vi.fn(() => [['blue']]);
    expect((await rig(asking, { onQuestion }).send('go')).text).toContain('blue');
    expect(onQuestion.mock.calls).toEqual([[[{ text: 'Which?', options: ['red', 'blue'], multiple: false }]]]);
  });

  test.each([
    ['throws', () => Promise.reject(new Error('no terminal')), 'no terminal'],
    ['gives a flat list', () => ['blue'], 'one list of strings for each question'],
  ])('that %s leaves it unanswered, with a warning', async (_, onQuestion, message) => {
    const { warnings, error } = await rig(asking, { onQuestion } as AgyCallbacks).send('go');
    expect(warnings).toContainEqual({ type: 'other', message: expect.stringContaining(message) });
    expect(error).toBeUndefined();
  });
});
