// The engine's reading of real agy output that others have published. AGY_SHARED names the recordings' root.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseModels } from '../../src/catalog/parse-models.ts';
import { fetchQuota, resolveAccount, type TurnEvent } from '../../src/index.ts';
import { parseRow } from '../../src/transcript/parse-row.ts';
import { openHook } from '../hook/rig.ts';
import { type Ask, gather, openRig } from './rig.ts';

const root = process.env.AGY_SHARED;
const folder = join(root ?? '', 'agy', 'headless-captures');

interface Recorded {
  file: string;
  turn?: number;
  exit?: number;
  request?: Ask;
  /** The error's kind, for a turn that fails. */
  kind?: string;
  /** A message is sent again when a new process may help, and nothing shows that agy had taken it. */
  sends?: number;
  text?: string;
  steps?: string[];
  /** Input, cache reads, output and the size of the context. */
  usage?: number[];
}

const counting = `${Array.from({ length: 150 }, (_, n) => n + 1).join('\n')}\n`;
const turns: Recorded[] = [
  {
    file: 'background-command.1.3.ndjson',
    text: 'STARTED\nThe background task has finished successfully (`bg.txt` created).\n',
    steps: ['command done'],
    usage: [40649, 0, 435, 13987],
  },
  {
    file: 'compact-empty-success.ndjson',
    request: { command: true },
    steps: ['read done'],
    usage: [15983, 0, 524, 16507],
  },
  { file: 'error-401.1.4.0.stderr', exit: 3, kind: 'signed-out', sends: 2 },
  { file: 'error-503.stderr', exit: 3, kind: 'capacity' },
  { file: 'error-print-timeout.1.5.16.json', exit: 3, kind: 'timeout' },
  { file: 'error-quota.1.5.17.result.ndjson', exit: 3, kind: 'quota' },
  { file: 'error-quota.stderr', exit: 3, kind: 'quota' },
  { file: 'error-slash-in-stream.1.3.ndjson', exit: 2, kind: 'failed' },
  {
    file: 'failed-command.1.4.8.ndjson',
    text: 'The command exited with code 1 and printed:\n\n```\nls: /nonexistent-dir-xyz: No such file or directory\n```\n',
    steps: ['command done 1'],
    usage: [21533, 0, 72, 10868],
  },
  {
    file: 'json-schema.1.3.ndjson',
    request: { jsonSchema: { type: 'object' } },
    text: '{"answer":"Hello!\\n\\n1, 2, 3.","count":3}',
    usage: [13278, 0, 260, 13538],
  },
  { file: 'mcp-call.1.2.15.ndjson', text: 'mcp finished\n', steps: ['other done'], usage: [30364, 0, 47, 15255] },
  { file: 'resume-text.1.5.9.ndjson', text: 'again\n', usage: [2246, 7716, 1, 9963] },
  {
    file: 'soft-deny.1.3.ndjson',
    kind: 'forbidden',
    steps: ['read done', 'command failed'],
    usage: [26430, 0, 143, 13431],
  },
  { file: 'stale-error-after-resume.1.2.15.ndjson', text: 'A ok\n', usage: [14399, 0, 2, 14401] },
  { file: 'stale-error-after-resume.1.2.15.ndjson', turn: 1, text: 'B ok\n', usage: [14469, 0, 2, 14471] },
  {
    file: 'subagent.1.2.14.ndjson',
    text: 'STARTED\nThe subagent `Scout` has finished and reported: `SLEPT`.\n',
    steps: ['subagent done'],
    usage: [50054, 0, 522, 17162],
  },
  { file: 'text-warm-two-turns.ndjson', text: 'ONE\n', usage: [10966, 0, 1, 10967] },
  { file: 'text-warm-two-turns.ndjson', turn: 1, text: 'TWO\n', usage: [2130, 8919, 1, 11050] },
  {
    file: 'tools-read-and-command.1.5.9.ndjson',
    text: 'done\n',
    steps: ['read done', 'command done 0'],
    usage: [13829, 15058, 63, 9751],
  },
  { file: 'two-turns-one-process.1.2.14.ndjson', text: counting, usage: [16909, 0, 670, 17579] },
  { file: 'two-turns-one-process.1.2.14.ndjson', turn: 1, text: 'PONG\n', usage: [17656, 0, 24, 17680] },
  { file: 'unknown-conversation.1.3.ndjson', text: 'OK\n', usage: [13059, 0, 1, 13060] },
];

const failedStarts = [
  { file: 'error-signed-out.1.3.ndjson', kind: 'signed-out' },
  { file: 'error-tos-ban.1.1.23.txt', kind: 'suspended' },
  { file: 'error-unknown-model.1.3.ndjson', kind: 'unknown-model' },
];
const interrupted = 'sigint-mid-tool.1.4.8.ndjson';
const modelLists = [
  { file: 'models.1.5.16.tsv', count: 27 },
  { file: 'models-api-key.1.2.15.tsv', count: 11 },
];
const quotas = ['usage.1.3.ndjson', 'usage-one-bucket-spent.json'];
const transcripts = ['failed-command.1.4.8.transcript.jsonl', 'thinking-and-error.transcript.jsonl'];
const hookInput = 'hook-pretooluse-stdin.json';
const [version, help] = ['version.1.5.13.txt', 'help.1.5.10.stderr'];

describe.skipIf(!root)('recordings of headless agy (set AGY_SHARED)', () => {
  test.each(turns)('$file, turn $turn', async ({ file, turn, exit, request, sends = 1, ...expected }) => {
    const { ask, sim } = openRig({ rules: [{ when: '', steps: [{ replay: join(folder, file), turn, exit }] }] });
    const { outcome, error, text, steps, usage } = await ask('go', request);
    expect({
      outcome,
      kind: error?.kind,
      text,
      steps: steps.map(({ action, status, exitCode }) => `${action.kind} ${status} ${exitCode ?? ''}`.trim()),
      usage: [usage.input, usage.cacheRead, usage.output, usage.context],
    }).toEqual({ outcome: expected.kind ? 'failed' : 'done', text: '', steps: [], usage: [0, 0, 0, 0], ...expected });
    expect(sim.prompts().filter((prompt) => prompt.text === 'go')).toHaveLength(sends);
  });

  test.each(failedStarts)('$file', async ({ file, kind }) => {
    const { ask } = openRig({ startFaults: [{ replay: join(folder, file) }] });
    expect(await ask('go')).toMatchObject({ error: { kind }, text: '', steps: [], usage: { input: 0 }, id: undefined });
  });

  test(interrupted, async () => {
    const { start, sim } = openRig({ rules: [{ when: '', steps: [{ replay: join(folder, interrupted) }] }] });
    const turn = start('go');
    const interrupt = (event: TurnEvent) =>
      event.type === 'step' &&
      event.step.status === 'running' &&
      process.kill(sim.prompts()[0]?.pid ?? Number.NaN, 'SIGINT');
    const { error, text, steps } = await gather(turn, { onEvent: interrupt });
    expect(error?.message).toContain('interrupted');
    expect({ text, steps }).toMatchObject({ text: '', steps: [{ name: 'run_command', status: 'unfinished' }] });
  });

  test.each(modelLists)('$file', ({ file, count }) => {
    expect(parseModels(read(file))).toHaveLength(count);
  });

  test.each(quotas)('%s', async (file) => {
    const { engine } = openRig({ startFaults: [{ replay: join(folder, file), on: 'usage', code: 0 }] });
    expect(JSON.stringify(await fetchQuota(engine, resolveAccount(engine.config, 'default')))).toContain('Gemini');
  });

  test.each(transcripts)('%s', (file) => {
    const rows = read(file).trim().split('\n');
    expect(rows.flatMap((row) => parseRow(row) ?? []).length).toBeGreaterThanOrEqual(rows.length - 1);
  });

  test(hookInput, async () => {
    const { listen, run } = await openHook();
    const input = JSON.parse(read(hookInput));
    const { calls } = listen(input.conversationId, { decision: 'pass' });
    await run(input);
    expect(calls).toMatchObject([{ index: 27, step: { action: { kind: 'command', command: 'uname -s' } } }]);
  });

  test(version, async () => {
    const { engine } = openRig({ version: read(version) });
    expect(await engine.installation.version()).toBe('1.5.13');
  });

  test(`${help} lists every flag that we pass`, async () => {
    const { ask, sim } = openRig({ version: '1.5.10' });
    const { id } = await ask('a', {
      skipPermissions: true,
      sandbox: true,
      project: 'p',
      jsonSchema: { type: 'object' },
    });
    await ask('b', { id, mode: 'plan', model: 'gemini-3.8-flash' });
    const flags = sim.starts('headless').flatMap(({ argv }) => argv.filter((argument) => argument.startsWith('--')));
    expect(flags.length).toBeGreaterThan(12);
    expect(flags.filter((flag) => !read(help).includes(`  ${flag} `))).toEqual([]);
  });

  test('no recording is left out', () => {
    const files = [...turns, ...failedStarts, ...modelLists].map(({ file }) => file);
    const covered = [...files, ...quotas, ...transcripts, interrupted, version, help, hookInput];
    // A replay includes the stderr beside it.
    const beside = covered.map((file) => file.replace(/\.\w+$/, '.stderr'));
    const rest = readdirSync(folder).filter((file) => ![...covered, ...beside].includes(file));
    expect(rest.filter((file) => !file.endsWith('.delays.txt'))).toEqual(['SOURCES.md']);
  });
});

const read = (file: string) => readFileSync(join(folder, file), 'utf8');
