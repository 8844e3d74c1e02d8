import { noUsage } from '@opencode-agy/engine';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonAnswer } from '../src/json/json-answer.ts';

const count = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'], additionalProperties: false };

async function read(text: string, schema: object = count) {
  const answer = new JsonAnswer(schema, () => {});
  await answer.review;
  answer.add(text);
  const { json, end } = answer.finish({ type: 'end', outcome: 'done', account: 'default', usage: noUsage });
  return json ?? end.error?.what;
}

test.each([
  ['alone', ' {"n":1}\n'],
  ['in a fence', '```json\n{"n":1}\n```'],
  ['in a fence with CRLF', 'Here:\r\n```json\r\n{"n":1}\r\n```\r\nSee [2].'],
  ['in a fence of one line', '```json {"n":1}```'],
  ['in a sentence', 'It is {"n":1}, I think.'],
  ['before a footnote', '{"n":1}\nSee [1] and [the docs](x).'],
  ['in an indented fence', '1. So:\n   ```json\n   {"n":1}\n   ```\n\nIt read {"name":"x"}.'],
  ['in a sentence, before sources', 'It is {"n":1}.\n\n[1] a.txt\n- [ ] See [2024 report](x)'],
  ['after a draft', '{"n":0}\nNo, I miscounted:\n{"n":1}'],
  ['after a quoted file', 'It has:\n```\n{"name":"x"}\n```\nSo:\n```json\n{"n":1}\n```'],
  ['after code and an odd quote', 'A 5" disk, and if (a) { b[i] }.\n{"n":1}'],
  ['after a bracket that never closes', 'In [0, 5) there is one.\n```json\n{"n":1}\n```'],
])('finds the JSON %s', async (_, text) => {
  expect(await read(text)).toBe('{"n":1}');
});

test.each([
  ['words only', 'I cannot say.', 'it holds no JSON'],
  ['a wrong type', '{"n":"one"}', '/n must be number'],
  ['an extra key', '{"n":1,"m":2}', 'must NOT have additional properties ("m")'],
  ['a draft that fits, before an answer that does not', '{"n":0}\nRather:\n{"n":null}', '/n must be number'],
  ['a draft that fits, before a broken answer', '{"n":0}\nRather:\n{"n":1,}', 'not valid JSON'],
  ['a draft that fits, before a list', 'Say {"n":0}. Rather [{"n":1}].', 'must be object'],
  ['a fitting value inside a cut one', '{"all": [\n{"n":1}\n', 'not valid JSON'],
  ['two values that fit', '{"n":1}\nOr else {"n":2}.', 'more than one'],
])('refuses %s', async (_, text, problem) => {
  expect(await read(text)).toContain(problem);
});

test('any value comes back as it was written, from between words and fences', async () => {
  const value = fc.oneof(fc.jsonValue(), fc.dictionary(fc.string(), fc.constantFrom('```\n', '}\n', '"]', 'a\r\n')));
  const property = fc.asyncProperty(value, fc.constantFrom(0, 2), async (given, indent) => {
    const json = JSON.stringify(typeof given === 'string' ? [given] : given, null, indent);
    expect(await read(`Here it is:\n\`\`\`json\n${json}\n\`\`\`\nDone.`, {})).toBe(json);
  });
  await fc.assert(property);
});

test.each([
  ['a string', { type: 'string' }, '"yes"'],
  ['a pattern that is valid only without the u flag', { pattern: '^[\\w-.]+\\_$' }, '"a-b_"'],
  ['a format of its own', { format: 'cuid' }, '"x"'],
  ['a price', { multipleOf: 0.01 }, '0.07'],
  ['itself', { type: 'array', items: { $ref: '#' } }, '[[[]]]'],
  ['a tuple of draft 7', { items: [{ type: 'number' }], additionalItems: false }, '[1]'],
  ['a tuple of 2020-12', { prefixItems: [{ type: 'number' }], items: false }, '[1]'],
])('takes a schema with %s', async (_, schema, json) => {
  expect(await read(`So:\n${json}`, schema)).toBe(json);
});
