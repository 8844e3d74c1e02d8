import { expect, test } from 'vitest';
import type { Binding } from '../src/history/bindings.ts';
import { hashAnswers, hashParts, hashSummary, TextHash } from '../src/history/hashes.ts';
import { bestMatch } from '../src/history/match.ts';
import type { History } from '../src/index.ts';
import { type Line, screen, toolRound } from './screen.ts';

function boundTo(lines: Line[], more: Partial<Binding> = {}): Binding {
  const { entries } = screen(lines);
  const hashes = entries.map(({ hash }) => hash);
  return {
    conversationId: 'c',
    account: 'default',
    directory: '/',
    updatedAt: 0,
    hashes,
    answers: [hashAnswers(entries)],
    ...more,
  };
}

const one: Line = ['one', '1'];
const two: Line = ['two', '2'];
const inHost = (...messageIds: string[]) => ({ messageIds, answersMayChange: false });
const summary = { text: 'so far', hash: hashSummary('so far'), answer: () => [] };
const compacted = { lastMessageId: 'b', compacted: { summary: summary.hash, hidesMessage: false } };

test.each<[string, Binding, History, number | undefined]>([
  ['the next message', boundTo([one]), screen([one, 'two']), 1],
  ['two queued messages', boundTo([one]), screen([one, 'two', 'three']), 1],
  ["another model's turn in between", boundTo([one]), screen([one, two, 'three']), 1],
  ['an undo', boundTo([one, two]), screen([one, 'three']), undefined],
  ['an edited message', boundTo([one]), screen([['uno', '1'], 'two']), undefined],
  ['an edited answer', boundTo([one, two]), screen([['one', 'I'], two, 'three']), undefined],
  ['an answer that was left out', boundTo([one]), screen(['one', 'two']), undefined],
  ['an answer with other line ends', boundTo([['one', 'a\r\nb\n']]), screen([['one', 'a\nb'], 'two']), 1],
  ['an answer with other indentation', boundTo([['one', 'a\n b']]), screen([['one', 'a\nb'], 'two']), undefined],
  ['the same tool result', boundTo([['one', toolRound('Ann')]]), screen([['one', toolRound('Ann')], 'two']), 1],
  ['another tool result', boundTo([['one', toolRound('Ann')]]), screen([['one', toolRound('Bob')], 'two']), undefined],
  ["agy's own steps left out", boundTo([['one', toolRound('x', true)]]), screen([['one', []], 'two']), 1],
  ['an answer that a host has pruned', boundTo([one]), screen([['one', '…'], 'two'], inHost('a', 'b')), 1],
  ['the same words with no ids', boundTo([['one', []]]), screen(['one']), undefined],
  ['a retry, by its id', boundTo([one], { lastMessageId: 'a' }), screen(['one'], inHost('a')), 1],
  ['the same words after an undo', boundTo([one], { lastMessageId: 'a' }), screen(['one'], inHost('b')), undefined],
  ['a link', boundTo([], { linked: true }), screen([one, two, 'three']), 2],
  ['our summary', boundTo([one, two], compacted), screen(['three'], { summary, ...inHost('c') }), 0],
  [
    'our summary and a kept turn',
    boundTo([one, two], compacted),
    screen([two, 'x'], { summary, ...inHost('b', 'c') }),
    1,
  ],
  ["another provider's summary", boundTo([one]), screen([one, 'two'], { summary }), undefined],
])('after %s', (_, binding, history, heard) => {
  expect(bestMatch([binding], history)?.heard).toBe(heard);
});

function withIds(lines: Line[], ...messageIds: string[]): History {
  const history = screen(lines, inHost(...messageIds));
  return { ...history, entries: history.entries.map((entry, place) => ({ ...entry, id: messageIds[place] })) };
}

test.each<[string, History, number | undefined]>([
  ['other words', withIds([['uno', '1'], ['due', '2'], 'three'], 'a', 'b', 'c'), 2],
  ['a pruned start', withIds([two, 'three'], 'b', 'c'), 1],
  ['a message put in front', withIds([['memo', 'ok'], one, two, 'three'], 'x', 'a', 'b', 'c'), 3],
  ['the same words under another id', withIds([one, 'two'], 'a', 'c'), undefined],
])('ids decide over %s', (_, history, heard) => {
  expect(bestMatch([boundTo([one, two], { lastMessageId: 'b' })], history)?.heard).toBe(heard);
});

test('the conversation that has heard most is chosen', () => {
  const longest = boundTo([one, two], { conversationId: 'longest' });
  expect(bestMatch([boundTo([one]), longest], screen([one, two, 'three']))?.binding).toBe(longest);
});

test("a text's hash does not depend on how it was cut", () => {
  const inPieces = [' ', '\na\r', '\n', ' ', 'b ', '\n'].reduce((hash, piece) => hash.add(piece), new TextHash());
  expect(inPieces.digest()).toBe(new TextHash().add('a\n b').digest());
});

test('a large attachment that was seen before does not hide a change beside it', () => {
  const image = { type: 'file', mediaType: 'image/png', data: 'A'.repeat(5000) } as const;
  const withText = (text: string) => hashParts([image, { type: 'text', text }]);
  expect(withText('left')).not.toBe(withText('right'));
});

test('a buffer that is filled with another image gets another hash', () => {
  const data = Buffer.alloc(5000);
  const image = { type: 'file', mediaType: 'image/png', data } as const;
  const before = hashParts([image]);
  data[100] = 1;
  expect(hashParts([image])).not.toBe(before);
});
