import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createSim, type Scenario, type Sim, type Step } from '../src/index.ts';
import { type AgyProcess, brain, put, tempDir } from './agy-process.ts';
import { type Event, resume, runOnce, runStream, startStream } from './headless-client.ts';
import { stdioServer } from './mcp-servers.ts';
import { parseLines, recordings, root, shape } from './recordings.ts';

const files = recordings('headless-captures');
const SKIP = '--dangerously-skip-permissions';
const LOW = ['--model', 'gemini-3.8-flash-low'];
const SCHEMA = {
  type: 'object',
  properties: { answer: { type: 'string' }, count: { type: 'integer' } },
  required: ['answer', 'count'],
};
const QUOTA = 'Individual quota reached. Please upgrade your subscription to increase your limits. Resets in ';

/** Recording, version, flags, and the steps of each turn. */
const STREAMS: [string, string, string[], ...Step[][]][] = [
  ['background-command.1.3', '1.3.1', [SKIP], [{ run: 'true', waitMs: 0 }, { say: 'a' }]],
  ['json-schema.1.3', '1.3.1', ['--json-schema', JSON.stringify(SCHEMA)], [{ json: { answer: 'a', count: 3 } }]],
  ['soft-deny.1.3', '1.3.1', [], [{ read: 'note.txt' }, { run: 'echo probe' }, { say: 'never' }]],
  ['subagent.1.2.14', '1.2.14', ['--model', 'gemini-3.8-flash-high', SKIP], [{ subagent: 'a' }, { say: ['c', 'd'] }]],
  ['text-warm-two-turns', '1.3.1', LOW, [{ say: 'ONE' }], [{ say: 'TWO' }]],
  ['two-turns-one-process.1.2.14', '1.2.14', [SKIP], [{ say: '1', repeat: 23 }], [{ say: 'PONG' }]],
  ['unknown-conversation.1.3', '1.3.1', ['--conversation', '00000000-1111-2222-3333-444444444444'], [{ say: 'OK' }]],
];

describe.skipIf(!root)('the simulator against the headless recordings', () => {
  test.each(STREAMS)('%s', async (name, version, flags, ...turns) => {
    const sim = scripted(version, ...turns);
    const agy = await runStream(
      sim,
      turns.map(() => 'go'),
      flags,
      { cwd: project() },
    );
    expectEvents(agy.lines, `${name}.ndjson`);
    expect(agy.stderr).toBe(/soft-deny|unknown/.test(name) ? files.text(`${name}.stderr`) : '');
    expect(agy.code).toBe(0);
  });

  test('tools, then a resume with cumulative usage', async () => {
    const sim = scripted('1.5.9', [{ read: 'note.txt' }, { run: 'echo hi' }, { whole: 'done' }], [{ say: 'again' }]);
    const first = await runStream(sim, ['go'], LOW, { cwd: project() });
    const second = await runStream(sim, ['go'], [...LOW, ...resume(first)]);
    expectEvents([...first.lines, ...second.lines], 'tools-read-and-command', 'resume-text');
  });

  test('a failed command, and its transcript', async () => {
    const sim = scripted('1.4.8', [{ run: 'exit 1' }, { say: ['a', 'b'] }]);
    const agy = await runStream(sim, ['go'], [...LOW, SKIP]);
    expectEvents(agy.lines, 'failed-command.1.4.8.ndjson');
    expect(agy.stdout.join()).toContain('"output":"Command exited with code 1.\\n\\nCommand output:\\n"');
    expect(shape(transcript(sim, agy))).toEqual(shape(files.lines('failed-command.1.4.8.transcript')));
  });

  test('thinking and errors in the transcript', async () => {
    const theirs = files.lines<{ error?: string }>('thinking-and-error');
    const input = { Action: 'status', TaskId: 'a', toolAction: 'b', toolSummary: 'c' };
    const sim = scripted('1.2.14', [{ think: 'a' }, { step: 'error_message' }, { tool: 'manage_task', input }]);
    const ours = transcript(sim, await runStream(sim, ['go'])).slice(1, 4);
    // Token counts are optional, and this excerpt has none.
    const essentials = (rows: object[]) =>
      rows.map((row) =>
        Object.entries(row).flatMap(([key, value]) =>
          /tokens|index/.test(key) ? [] : [key, shape(value, key === 'error' ? '' : key)],
        ),
      );
    expect(essentials(ours)).toEqual(essentials(theirs));
  });

  test('/compact ends in an empty success', async () => {
    const sim = createSim({ version: '1.3.1', rules: [{ when: '/compact', steps: [{ read: 'note.txt' }] }] });
    const agy = await runOnce(sim, ['-p', '/compact', '--output-format', 'stream-json', SKIP], { cwd: project() });
    expectEvents(agy.lines, 'compact-empty-success.ndjson');
    expect(agy.stderr).toBe(files.text('compact-empty-success.stderr'));
  });

  test('a lazy MCP tool', async () => {
    const sim = scripted('1.2.15', [{ mcp: 'whoami', args: { note: 'hello' } }, { whole: 'done' }]);
    put(sim.dir, '.gemini/config/mcp_config.json', { mcpServers: { orbit: stdioServer('orbit', 'whoami').config } });
    expectEvents((await runStream(sim, ['go'], [SKIP])).lines, 'mcp-call');
  });

  test('what a hook is given', async () => {
    const sim = scripted('1.5.4', [{ run: 'uname -s' }]);
    put(sim.dir, '.gemini/config/hooks.json', {
      gate: { PreToolUse: [{ matcher: '*', hooks: [{ command: 'cat > hook.json' }] }] },
    });
    await runStream(sim, ['go']);
    expect(shape(parseLines(readFileSync(join(sim.dir, '.gemini/config/hook.json'), 'utf8')))).toEqual(
      shape(files.lines('hook-')),
    );
  });

  test('SIGINT during a command', async () => {
    const sim = scripted('1.4.8', [{ run: 'sleep 30' }]);
    const agy = startStream(sim, ['go'], [...LOW, SKIP]);
    await sim.until(({ type }) => type === 'spawn');
    agy.child.kill('SIGINT');
    expect(await agy.exited).toBe(1);
    expectEvents(agy.lines, 'sigint-mid-tool');
  });

  test('a stale error after a resume', async () => {
    const fail = 'INVALID_ARGUMENT (code 400): Request contains an invalid argument.';
    const sim = scripted('1.2.15', [{ fail }], [{ whole: 'A ok' }], [{ whole: 'B ok' }]);
    put(sim.dir, '.gemini/antigravity-cli/settings.json', { modelProvider: 'gemini' });
    const launch = { env: { GEMINI_API_KEY: 'key' } };
    const failed = await runStream(sim, ['go'], [], launch);
    const agy = await runStream(sim, ['go', 'go'], resume(failed), launch);
    expectEvents(agy.lines, 'stale-error');
    expect(failed.code).toEqual(3);
    expect(agy.code).toEqual(0);
  });

  test.each(['error-401', 'error-503', 'error-quota.stderr'])('%s', async (name) => {
    const theirs = files.text(name);
    const agy = await runStream(scripted('1.5.17', [{ fail: /^error: (.*)/.exec(theirs)?.[1] ?? '' }]), ['go']);
    const withoutId = (text: string): string => text.replace(/"error_id":"[^"]+"/, '');
    expect(withoutId(agy.stderr)).toEqual(withoutId(theirs));
    expect(agy.code).toEqual(3);
  });

  test('the result of a spent quota', async () => {
    const { lines } = await runStream(scripted('1.5.17', [{ fail: `${QUOTA}3h39m18s.` }]), ['go']);
    expect(lines.slice(1, -1).map((line) => line.step_update?.step_type)).toEqual(['user_input', 'error_message']);
    expectEvents(lines.slice(-1), 'error-quota.1.5.17');
  });

  test('a print timeout', async () => {
    const args = ['-p', 'go', '--output-format', 'json', '--print-timeout', '20ms'];
    const agy = await runOnce(scripted('1.5.16', [{ hang: true }]), args);
    const theirs = (name: string): string => files.text(`error-print-timeout.1.5.16.${name}`).replaceAll('2s', '20ms');
    expect(shape(agy.lines)).toEqual(shape(parseLines(theirs('json'))));
    expect(agy.stderr).toEqual(theirs('stderr'));
    expect(agy.code).toEqual(3);
  });

  test('a CLI command in the stream', async () => {
    const agy = await runStream(scripted('1.3.1'), ['/model']);
    expectEvents(agy.lines, 'error-slash-in-stream.1.3.ndjson');
    expect(agy.stderr).toEqual(files.text('error-slash-in-stream.1.3.stderr'));
    expect(agy.code).toEqual(2);
  });

  test.each(['error-signed-out', 'error-unknown-model'])('%s, byte for byte', async (name) => {
    const stderr = files.text(`${name}.1.3.stderr`);
    const models = stderr.match(/(?<=^ {2}).*/gm) ?? undefined;
    const sim = createSim({ version: '1.3.1', models, signedOut: !models });
    const agy = await runStream(sim, ['go'], ['--model', 'does-not-exist-model']);
    expect(printed(agy)).toEqual(files.text(`${name}.1.3.ndjson`));
    expect(agy.stderr).toEqual(stderr);
    expect(agy.code).toEqual(1);
  });

  test('a suspended account', async () => {
    const agy = await runStream(createSim({ startFaults: ['suspended'] }), ['go']);
    expect(agy.lines.map(({ result }) => result?.error)).toEqual([files.text('error-tos-ban').trim()]);
  });

  test.each<[string, string, Scenario['quota']]>([
    ['usage.1.3', 'stream-json', { 'gemini-weekly': 0.99 }],
    ['usage-one-bucket-spent', 'json', { 'gemini-weekly': 0.27, 'gemini-argon-wtu-weekly': 0 }],
  ])('%s', async (name, format, quota) => {
    const { lines } = await runOnce(createSim({ quota }), ['-p', '/usage', '--output-format', format]);
    const ids = (events: unknown) => JSON.stringify(events).match(/"id":"[^"]+"/g);
    expect(shape(lines)).toEqual(shape(files.lines(name)));
    expect(ids(lines)).toEqual(ids(files.lines(name)));
  });

  test('version, models and help', async () => {
    const keyed = createSim({ version: '1.2.15' });
    put(keyed.dir, '.gemini/antigravity-cli/settings.json', { modelProvider: 'gemini' });
    const [version, models, keyModels, help] = await Promise.all([
      runOnce(createSim({ version: '1.5.13' }), ['--version']),
      runOnce(createSim({ version: '1.5.16' }), ['models']),
      runOnce(keyed, ['models'], { env: { GEMINI_API_KEY: 'key' } }),
      runOnce(createSim({ version: '1.5.10' }), ['--help']),
    ]);
    expect(printed(version)).toBe(files.text('version'));
    expect(printed(models)).toBe(files.text('models.'));
    expect(printed(keyModels)).toBe(files.text('models-api-key'));
    const outline = (text: string) => text.match(/^(\S.*| {2}-\S+)/gm);
    expect(outline(help.stderr)).toEqual(outline(files.text('help')));
    expect(help.code).toEqual(0);
  });

  test('the published start-up time lies within the recorded ones', async () => {
    const names = [
      'background-command.1.3',
      'error-slash-in-stream.1.3',
      'soft-deny.1.3',
      'text-warm-two-turns',
      'unknown-conversation.1.3',
    ];
    const recorded = names.map((name) => Number.parseFloat(files.text(`${name}.delays`)) * 1000);
    const sim = createSim({ timing: 'published' });
    await startStream(sim, []).line(({ event }) => event === 'init');
    const elapsed = Date.now() - (sim.starts()[0]?.at ?? 0);
    expect(elapsed).toBeGreaterThan(Math.min(...recorded));
    expect(elapsed).toBeLessThan(Math.max(...recorded));
  });

  test('replay: writes each turn of a recording verbatim', async () => {
    const replay = files.path('stale-error');
    const agy = await runStream(scripted('1.2.15', [{ replay }], [{ replay, turn: 1 }]), ['go', 'go']);
    const [ours, theirs] = [agy.lines[0], files.lines<Event>('stale-error')[0]].map(
      (init) => init?.conversation_id ?? '',
    );
    const expected = files.text('stale-error').replaceAll(theirs ?? '', ours ?? '');
    expect(agy.stdout.slice(1)).toEqual(expected.trim().split('\n').slice(1));
  });

  test('every recording is covered', () => {
    expect(files.unused()).toEqual([]);
  });
});

function scripted(version: string, ...turns: Step[][]): Sim {
  return createSim({ version, rules: turns.map((steps) => ({ when: '', steps, times: 1 })) });
}

/** The same events in the same order and shapes, with text and usage that add up in the same way. */
function expectEvents(ours: Event[], ...names: string[]): void {
  const theirs = names.flatMap((name) => files.lines<Event>(name));
  // The recorded subagent's folder has two names, being behind a link.
  const shapes = (events: Event[]) =>
    shape(JSON.parse(JSON.stringify(events).replace(/("workspace_uris":\["[^"]*")[^\]]*/, '$1')));
  expect(shapes(ours)).toEqual(shapes(theirs));

  for (const events of [ours, theirs]) {
    const sum = { input_tokens: 0, output_tokens: 0, thinking_tokens: 0, cache_read_tokens: 0, total_tokens: 0 };
    let response = '';
    for (const { step_update: step, result } of events) {
      response += step?.text_delta ?? '';
      for (const key of Object.keys(sum) as (keyof typeof sum)[]) sum[key] += step?.usage?.[key] ?? 0;
      if (!result) continue;
      expect(result).toMatchObject({ response, usage: { ...sum, total_tokens: sum.input_tokens + sum.output_tokens } });
      response = '';
    }
  }
}

function project(): string {
  const dir = tempDir();
  writeFileSync(join(dir, 'note.txt'), 'a note');
  return dir;
}

function transcript(sim: Sim, agy: AgyProcess<Event>): object[] {
  const logs = join(brain(sim, agy.lines[0]?.conversation_id), '.system_generated/logs');
  return parseLines(readFileSync(join(logs, 'transcript.jsonl'), 'utf8'));
}

function printed({ stdout }: AgyProcess<Event>): string {
  return `${stdout.join('\n')}\n`;
}
