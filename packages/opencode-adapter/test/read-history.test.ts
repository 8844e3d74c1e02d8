import type { LanguageModelV3Message } from '@ai-sdk/provider';
import { expect, test } from 'vitest';
import { wakeText } from '../src/host.ts';
import { goOnRequests } from '../src/read-call/host-wording.ts';
import { readHistory } from '../src/read-call/read-history.ts';
import { assistant, user } from './rig.ts';

const lookAlikes = [
  goOnRequests[0] ?? '',
  'ERROR: Cannot read "a.png" (this model does not support image input). Inform the user.',
  '<system-reminder>\nWhat does this tag do?\n</system-reminder>',
  'Continue if you have next steps, or stop and ask for clarification',
];

const lastParts = (text: string, source: Omit<Parameters<typeof readHistory>[0], 'prompt'>) =>
  readHistory({ prompt: [user('hi'), assistant('hello'), user(text)], ...source }).history.entries.at(-1)?.parts;

test.each(lookAlikes)("%j is the user's when they typed it, and outside OpenCode", (text) => {
  expect(lastParts(text, { hostVersion: 2, typedTexts: [text] })).toEqual([{ type: 'text', text }]);
  expect(lastParts(text, {})).toEqual([{ type: 'text', text }]);
});

test.each([...lookAlikes, wakeText])("%j is otherwise the host's", (text) => {
  expect(lastParts(text, { hostVersion: 2 })).not.toEqual([{ type: 'text', text }]);
});

test("a sentence that only begins like the host's is the user's, even without the plugin", () => {
  const text = 'The previous response was interrupted. Continue, but do NOT migrate.';
  expect(lastParts(text, { hostVersion: 2 })).toEqual([{ type: 'text', text }]);
});

test('an answer has what tools did, and none of our notices or helper calls', () => {
  const call = (toolName: string) =>
    ({ type: 'tool-call', toolCallId: '1', toolName, input: { command: 'ls' } }) as const;
  const answer: LanguageModelV3Message = {
    role: 'assistant',
    content: [
      { type: 'reasoning', text: '⚑ a notice\nprivate thought\n✓ read_file (path: a) (0.1s)\n' },
      { type: 'text', text: '⟲ history diverged\n◆ model: X\n**… Waiting for make**\nthe answer' },
      call('agy_permission'),
      call('bash'),
      { type: 'tool-result', toolCallId: '1', toolName: 'bash', output: { type: 'text', value: 'a.txt' } },
    ],
  };
  const { entries } = readHistory({ prompt: [user('hi'), answer], hostVersion: 1 }).history;
  expect(entries[0]?.answer()).toMatchObject([
    { type: 'steps', text: '✓ read_file (path: a) (0.1s)' },
    { type: 'text', text: 'the answer' },
    { type: 'call', name: 'bash', input: { command: 'ls' } },
    { type: 'result', name: 'bash', content: [{ text: 'a.txt' }] },
  ]);
});
