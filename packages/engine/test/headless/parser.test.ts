import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { readEvents } from '../../src/headless/read-events.ts';
import { StepReader } from '../../src/headless/step-reader.ts';
import type { WireEvent } from '../../src/transport/transport.ts';

const seeded = { seed: 7, numRuns: 150 };
vi.setConfig({ testTimeout: 60_000 });
const places = fc.array(fc.nat());
const line = (step_update: object) => JSON.stringify({ event: 'step_update', step_update });

function cut(bytes: Buffer, at: number[]): Buffer[] {
  const ends = [...new Set([...at.map((place) => place % (bytes.length + 1)), bytes.length])].sort((a, b) => a - b);
  return ends.map((end, place) => bytes.subarray(ends[place - 1] ?? 0, end));
}

async function parse(lines: string[], at: number[]) {
  const events: WireEvent[] = [];
  const reader = new StepReader('c', { directory: '/work', mode: 'default' }, (event) => events.push(event));
  await readEvents(Readable.from(cut(Buffer.from(`${lines.join('\n')}\n`), at)), (event) => {
    if (event.event === 'step_update') reader.read(event.step_update);
    if (event.event === 'result') reader.close(event.result);
  });
  return { events, usage: reader.usage };
}

test('the answer comes out exactly, wherever agy cuts its deltas and the pipe its lines, with junk between', async () => {
  const answer = fc.string({
    unit: fc.oneof(fc.constantFrom('\u2028', '\n', '日', '😀', ' '), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  const junk = fc.oneof(fc.string(), fc.json(), fc.constant('{"event":"step_update","step_update":null}'));
  await fc.assert(
    fc.asyncProperty(answer, places, places, junk, async (response, deltaCuts, pipeCuts, noise) => {
      const deltas = cut(Buffer.from(response), deltaCuts).map(String);
      const lines = deltas.flatMap((text_delta) => [
        line({ step_index: 1, state: 'ACTIVE', step_type: 'agent_response', text_delta }),
        noise,
      ]);
      const { events } = await parse([...lines, JSON.stringify({ event: 'result', result: { response } })], pipeCuts);
      expect(events.flatMap((event) => (event.type === 'text' ? event.text : [])).join('')).toBe(response);
    }),
    seeded,
  );
});

test('whatever the fields hold, a step ends at most once and usage stays a count', async () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const update = fc.record({
    step_index: fc.nat(3),
    state: fc.constantFrom('ACTIVE', 'DONE', 'ERROR', 'NEW'),
    step_type: fc.constantFrom('tool', 'agent_response', 'finish', 'subagent', 'error_message', 'new'),
    tool_name: fc.oneof(fc.constantFrom('run_command', 'read_file', 'constructor'), any),
    tool_info: fc.oneof(fc.record({ parameters: fc.record({ CommandLine: any, Path: any }), output: any }), any),
    text_delta: any,
    usage: fc.oneof(fc.record({ input_tokens: any, output_tokens: fc.integer() }), any),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(update), places, async (updates, pipeCuts) => {
      const { events, usage } = await parse([...updates.map(line), '{"event":"result","result":{}}'], pipeCuts);
      const ended = events.flatMap((event) =>
        event.type === 'step' && event.step.status !== 'running' ? event.step.id : [],
      );
      expect(ended).toEqual([...new Set(ended)]);
      expect(Object.values(usage).filter((count) => !(count >= 0))).toEqual([]);
    }),
    seeded,
  );
});
