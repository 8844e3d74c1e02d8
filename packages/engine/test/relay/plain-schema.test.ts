import { expect, test } from 'vitest';
import { plainSchema } from '../../src/relay/plain-schema.ts';

const text = { type: 'string' };
const number = { type: 'number' };
const fieldOf = (field: object, $defs = {}) =>
  (plainSchema({ type: 'object', properties: { field }, $defs }).properties as { field: object }).field;
const noting = (words: string) => expect.stringContaining(words);

test.each([
  [
    { $ref: '#/$defs/name', description: 'Who' },
    { type: 'string', minLength: 1, description: 'Who' },
  ],
  [{ anyOf: [text, { type: 'null' }] }, { type: 'string', nullable: true }],
  [
    { type: ['integer', 'null'], minimum: 1 },
    { type: 'integer', minimum: 1, nullable: true },
  ],
  [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, { type: 'string', enum: ['a', 'b'] }],
  [{ anyOf: [text, number] }, { description: noting('one of: [{"type":"string"},{"type":"number"}]') }],
  [
    { type: 'array', prefixItems: [number, number], maxItems: 2 },
    { type: 'array', maxItems: 2, items: number, description: noting('itemsInOrder') },
  ],
  [
    { type: 'number', exclusiveMinimum: 0 },
    { type: 'number', description: 'Also: {"exclusiveMinimum":0}' },
  ],
  [
    {
      allOf: [
        { type: 'object', properties: { a: text }, required: ['a'] },
        { properties: { b: text }, required: ['b'] },
      ],
    },
    { type: 'object', properties: { a: text, b: text }, required: ['a', 'b'] },
  ],
  [
    {
      oneOf: ['x', 'y'].map((key) => ({
        type: 'object',
        properties: { kind: { const: key }, [key]: number },
        required: ['kind', key],
      })),
    },
    {
      type: 'object',
      properties: { kind: { ...text, enum: ['x', 'y'] }, x: number, y: number },
      required: ['kind'],
      description: noting('"required":["kind","y"]'),
    },
  ],
])('%j keeps its constraints', (given, plain) =>
  expect(fieldOf(given, { name: { ...text, minLength: 1 } })).toEqual(plain),
);

test('references that never end, or that multiply, are cut', () => {
  const level = (next: number) => ({
    type: 'object',
    properties: { left: { $ref: `#/$defs/${next}` }, right: { $ref: `#/$defs/${next}` } },
  });
  const json = JSON.stringify(
    fieldOf({ $ref: '#/$defs/0' }, Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, level((n + 1) % 40)]))),
  );
  expect(json.includes('$ref')).toEqual(false);
  expect(json.includes('Same shape as')).toEqual(true);
  expect(json.length < 50_000).toEqual(true);
});
