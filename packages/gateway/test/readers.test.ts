// FUZZ=<runs> tries that many cases from a random seed.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chatCompletions } from '../src/chat-completions/chat-completions.ts';
import { countTokens } from '../src/exchange/count-tokens.ts';
import { identify } from '../src/exchange/identify.ts';
import { offerTools } from '../src/exchange/offer-tools.ts';
import { readScreen } from '../src/exchange/read-screen.ts';
import { toRequest } from '../src/exchange/to-request.ts';
import { Failure } from '../src/format/failure.ts';
import type { Format } from '../src/format/format.ts';
import { messages } from '../src/messages/messages.ts';
import { responses } from '../src/responses/responses.ts';

const runs = process.env.FUZZ ? { numRuns: Number(process.env.FUZZ) } : { numRuns: 200, seed: 19 };

const words = fc.string({ unit: 'binary', maxLength: 20 }).map((text) => `<${text}>`);
const turn = fc.record({ asks: words, results: fc.array(words, { maxLength: 2 }), says: words });
const chat = fc.record({ system: words, turns: fc.array(turn, { maxLength: 3 }), last: words });
type Chat = typeof chat extends fc.Arbitrary<infer Value> ? Value : never;

const schema = { type: 'object' };
const writers: [string, Format, (chat: Chat) => object][] = [
  [
    'Messages',
    messages,
    ({ system, turns, last }) => ({
      ...{ model: 'm', system, tools: [{ name: 't', input_schema: schema }], tool_choice: { type: 'auto' } },
      ...{ thinking: { type: 'enabled', budget_tokens: 2000 }, output_config: { format: { schema } } },
      messages: [
        ...turns.flatMap(({ asks, results, says }) => [
          { role: 'user', content: [{ type: 'text', text: asks }] },
          ...results.flatMap((content) => [
            { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 't', input: {} }] },
            { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content }] },
          ]),
          { role: 'assistant', content: says },
        ]),
        { role: 'user', content: last },
      ],
    }),
  ],
  [
    'Chat Completions',
    chatCompletions,
    ({ system, turns, last }) => ({
      ...{
        model: 'm',
        tools: [{ type: 'function', function: { name: 't', parameters: schema } }],
        tool_choice: 'auto',
      },
      response_format: { type: 'json_schema', json_schema: { schema } },
      messages: [
        { role: 'developer', content: system },
        ...turns.flatMap(({ asks, results, says }) => [
          { role: 'user', content: [{ type: 'text', text: asks }] },
          ...results.flatMap((content) => [
            { role: 'assistant', content: null, tool_calls: [{ id: 'c', function: { name: 't', arguments: '{}' } }] },
            { role: 'tool', tool_call_id: 'c', content },
          ]),
          { role: 'assistant', content: says },
        ]),
        { role: 'user', content: last },
      ],
    }),
  ],
  [
    'Responses',
    responses,
    ({ system, turns, last }) => ({
      ...{ model: 'm', instructions: system, tool_choice: 'auto', text: { format: { type: 'json_schema', schema } } },
      tools: [{ type: 'namespace', name: 'n', tools: [{ type: 'custom', name: 't', format: { definition: 'x' } }] }],
      input: [
        ...turns.flatMap(({ asks, results, says }) => [
          { type: 'message', role: 'user', content: [{ type: 'input_text', text: asks }] },
          ...results.flatMap((output) => [
            { type: 'function_call', call_id: 'c', name: 't', arguments: '{}' },
            { type: 'function_call_output', call_id: 'c', output },
          ]),
          { role: 'assistant', content: says },
        ]),
        { role: 'user', content: last },
      ],
    }),
  ],
];

function read(format: Format, body: unknown) {
  const prompt = format.read(JSON.parse(JSON.stringify(body)));
  const offer = offerTools(prompt, () => {});
  return { ...toRequest(prompt, identify({}), readScreen(prompt.items), offer), tokens: countTokens(prompt) };
}

/** Every object and array in a value. */
const containers = (value: unknown): Record<string, unknown>[] =>
  value instanceof Object ? [value as Record<string, unknown>, ...Object.values(value).flatMap(containers)] : [];

const keywords = fc.constantFrom(
  ...'text image document tool_use tool_result tool_reference system user assistant tool function'.split(' '),
  ...'custom namespace message input_image item_reference required none __proto__ constructor'.split(' '),
  '<system-reminder></system-reminder>',
  'Another language model started to solve it',
);
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.oneof(fc.jsonValue(), keywords, fc.constant(undefined))), {
  minLength: 1,
  maxLength: 3,
});

describe.each(writers)('%s', (_, format, write) => {
  test('a chat is read whole and in order', () => {
    const property = fc.property(chat, (given) => {
      const { instructions, history } = read(format, write(given));
      const text = (text: string) => ({ type: 'text', text });
      expect(instructions).toBe(given.system);
      expect(history.firstUnanswered).toBe(given.turns.length);
      expect(history.entries.map(({ parts, answer }) => ({ parts, answer: answer() }))).toMatchObject([
        ...given.turns.map(({ asks, results, says }) => ({
          parts: [text(asks)],
          answer: [
            ...results.flatMap((result) => [{ type: 'call' }, { name: 't', content: [text(result)] }]),
            text(says),
          ],
        })),
        { parts: [text(given.last)], answer: [] },
      ]);
    });
    fc.assert(property, runs);
  });

  test('an unknown field changes nothing, wherever it is', () => {
    const property = fc.property(chat, fc.nat(), fc.jsonValue(), (given, place, value) => {
      const body = structuredClone(write(given));
      const all = containers(body).filter(
        (node) => !Array.isArray(node) && node.type !== 'object' && Object.keys(node).length > 0,
      );
      Object.assign(all[place % all.length] ?? {}, { added_later: value });
      expect(format.read(body)).toEqual(format.read(write(given)));
    });
    fc.assert(property, runs);
  });

  test('a damaged request is read, or refused as bad input', () => {
    const property = fc.property(chat, damage, (given, changes) => {
      const body = structuredClone(write(given));
      for (const [place, field, value] of changes) {
        const all = containers(body);
        const node = all[place % all.length] ?? {};
        const keys = Object.keys(node);
        node[keys[field % keys.length] ?? 'type'] = value;
      }
      try {
        expect(read(format, body).tokens).toBeGreaterThanOrEqual(0);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        expect(error.status).toBe(400);
      }
    });
    fc.assert(property, runs);
  });
});
