import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findModel, groupFamilies, seesImages } from '../src/catalog/families.ts';
import { parseModels } from '../src/catalog/parse-models.ts';

const listed = (...ids: string[]) => ids.map((id) => ({ id, name: id }));

test('prose, status lines and colour never become a model', () => {
  const output =
    '\uFEFFFetching available models...\r\nsign-in required: run agy\r\nre-run.\r\n\u001b[1mgemini-3.8-flash-low\u001b[0m\tGemini 3.8 Flash (Low)\r\n';
  expect(parseModels(output)).toEqual([{ id: 'gemini-3.8-flash-low', name: 'Gemini 3.8 Flash (Low)' }]);
});

test('an id of one word is listed, and a word of prose is not', () =>
  expect(parseModels('done\nargon\tArgon\nnote  this\n')).toEqual([{ id: 'argon', name: 'Argon' }]));

test.each([
  ['gpt-oss-120b-medium', false],
  ['work/gpt-oss-120b', false],
  ['claude-sonnet-5-5', true],
  [undefined, true],
])('whether %s sees images: %s', (id, sees) => expect(seesImages(id)).toBe(sees));

test('whatever surrounds it, a row is found, and every id is safe as an argument', () => {
  const holds = (before: string, after: string) => {
    const ids = parseModels(`${before}\n\u0007\nreal-1\tReal\n${after}`).map(({ id }) => id);
    expect(ids).toContain('real-1');
    for (const id of ids) expect(id).toMatch(/^[a-z][\w.-]*$/);
  };
  fc.assert(fc.property(fc.string(), fc.string({ unit: 'binary' }), holds), { seed: 10 });
});

test.each([
  [['a-xhigh', 'a-low', 'a-high'], 'a-high'],
  [['a-low', 'a-medium', 'a-xhigh'], 'a-medium'],
  [['a-xhigh'], 'a-xhigh'],
  [['a-low', 'a'], 'a'],
])('%j is one entry, which runs %s', (ids, defaultId) =>
  expect(groupFamilies(listed(...ids))).toMatchObject([{ id: 'a', defaultId }]),
);

test.each([
  ['flash-3.8', 'gemini-3.8-flash-high'],
  ['flash-3.8-lo', 'gemini-3.8-flash-low'],
  ['Sonnet 5.5', 'claude-sonnet-5-5-medium'],
])('%s means %s', (typed, id) => {
  expect(
    findModel(
      listed('gemini-3.8-flash-low', 'gemini-3.8-flash-high', 'gemini-3.7-flash-low', 'claude-sonnet-5-5-medium'),
      typed,
    ),
  ).toBe(id);
});
