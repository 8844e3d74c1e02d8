import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRow } from '../../src/transcript/parse-row.ts';
import { readTranscript, type TranscriptEntry } from '../../src/transcript/read-transcript.ts';
import { answer, newAgyDir, prompt, row, writeTranscript } from './agy-dir.ts';

function read(text: string, limit = 10): Promise<TranscriptEntry[]> {
  const agyDir = newAgyDir();
  writeTranscript(agyDir, 'chat', text);
  return readTranscript(agyDir, 'chat', { limit });
}

const texts = async (entries: Promise<TranscriptEntry[]>): Promise<string[]> => (await entries).map(({ text }) => text);

test("gives the user's own words and the answers, without control sequences", async () => {
  const text =
    prompt(0, 'what is </USER_REQUEST>?') + row(1, 'GENERIC', 'output') + answer(2, '\u001b[2Ja\r\ntag\u0007');
  expect(await read(text)).toEqual([
    { step: 0, role: 'user', text: 'what is </USER_REQUEST>?' },
    { step: 2, role: 'assistant', text: 'a\ntag' },
  ]);
});

test('prefers the full file, unless it is missing or empty', async () => {
  const agyDir = newAgyDir();
  const current = (): Promise<string[]> => texts(readTranscript(agyDir, 'chat', { limit: 1 }));
  expect(await current()).toEqual([]);
  writeTranscript(agyDir, 'chat', answer(1, 'short'), 'transcript.jsonl');
  writeTranscript(agyDir, 'chat', '');
  expect(await current()).toEqual(['short']);
  writeTranscript(agyDir, 'chat', answer(1, 'full'));
  expect(await current()).toEqual(['full']);
});

test('reads answers of megabytes whole, and is not misled by old steps rewritten at the end', async () => {
  const long = '漢😀'.repeat(200_000);
  const text = prompt(0, 'a') + answer(1, 'b') + prompt(2, 'c') + answer(3, long) + prompt(0, 'A') + answer(1, 'B');
  const [first, second] = await texts(read(text, 2));
  expect(first).toEqual('c');
  expect(second === long).toEqual(true);
});

test('reads nothing outside the folder, by an id or by a link', async () => {
  const [agyDir, outside] = [newAgyDir(), newAgyDir()];
  const target = writeTranscript(outside, 'chat', prompt(0, 'private'));
  const link = writeTranscript(agyDir, 'file-link', '');
  rmSync(link);
  symlinkSync(target, link);
  const brain = join('antigravity-cli', 'brain');
  symlinkSync(join(outside, brain, 'chat'), join(agyDir, brain, 'folder-link'));
  for (const id of ['file-link', 'folder-link', join('../../..', basename(outside), brain, 'chat'), '..', '', 'a\0']) {
    expect(await readTranscript(agyDir, id, { limit: 5 })).toEqual([]);
  }
});

test("reads agy's folder when that is itself a link", async () => {
  const [agyDir, link] = [newAgyDir(), join(newAgyDir(), 'link')];
  writeTranscript(agyDir, 'chat', prompt(0, 'hello'));
  symlinkSync(agyDir, link);
  expect(await texts(readTranscript(link, 'chat', { limit: 5 }))).toEqual(['hello']);
});

test('steps are sorted, the last write wins, and junk or a torn last line changes nothing', async () => {
  const type = fc.constantFrom('USER_INPUT', 'PLANNER_RESPONSE', 'GENERIC');
  const write = fc.tuple(fc.nat(12), type, fc.stringMatching(/^[a-z"{}\\é]{0,8}$/), fc.oneof(fc.json(), fc.string()));
  const property = fc.asyncProperty(
    fc.array(write, { size: 'medium' }),
    fc.nat(8),
    fc.nat(70),
    async (writes, limit, cut) => {
      const lines = writes.map(([step, kind, content, junk]) => `${junk}\n${row(step, kind, content)}`);
      const shown = [...new Map(writes.map((each) => [each[0], each])).values()]
        .filter(([, kind, content]) => kind !== 'GENERIC' && content)
        .sort(([a], [b]) => a - b)
        .map(([, , content]) => content);
      const torn = answer(12, 'never finished').slice(0, cut);
      expect(await texts(read(lines.join('') + torn, limit))).toEqual(limit ? shown.slice(-limit) : []);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('no content puts a control character into an entry', () => {
  const content = fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.string({ unit: 'binary' }), fc.jsonValue());
  const property = fc.property(content, fc.string(), (value, time) => {
    const line = JSON.stringify({ type: 'USER_INPUT', step_index: 0, content: value, created_at: time });
    expect(parseRow(Buffer.from(line))?.entry?.text ?? '').not.toMatch(/[^\P{Cc}\t\n]/u);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.skipIf(!process.env.AGY_SHARED)('reads the recorded transcripts', async () => {
  const recorded = (name: string): string =>
    readFileSync(join(process.env.AGY_SHARED ?? '', 'agy', 'headless-captures', `${name}.transcript.jsonl`), 'utf8');
  expect(await read(recorded('failed-command.1.4.8'))).toEqual([
    {
      step: 0,
      role: 'user',
      text: expect.stringMatching(/^Use the .* printed\.$/),
      at: Date.parse('2026-10-27T16:48:15Z'),
    },
    { step: 3, role: 'assistant', text: expect.stringMatching(/^The command exited/), at: expect.any(Number) },
  ]);
  expect(await read(recorded('thinking-and-error'))).toEqual([]);
});
