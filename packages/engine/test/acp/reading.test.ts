import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AnswerReader } from '../../src/acp/answer-reader.ts';
import { readQuestions } from '../../src/acp/read-questions.ts';
import { readStep } from '../../src/acp/read-step.ts';
import { promptReply, sessionNews, toolCall } from '../../src/acp/wire.ts';
import { readAction } from '../../src/events/read-action.ts';

const usage = { inputTokens: 1, outputTokens: 1, cachedReadTokens: 0, cachedWriteTokens: 0, thoughtTokens: 0 };
const cuts = fc.array(fc.nat(200), { maxLength: 8 });
const cutUp = (text: string, at: number[]) =>
  [0, ...at.toSorted((a, b) => a - b)]
    .map((start, place, starts) => text.slice(start, starts[place + 1]))
    .filter(Boolean);

function readerOf(chunks: string[]) {
  const shown = { text: '' };
  const reader = new AnswerReader((event) => {
    if (event.type === 'text') shown.text += event.text;
  });
  for (const chunk of chunks) reader.text(chunk);
  return { reader, shown };
}

test('however it is cut up, a notice with no usage is a failure that is not shown as text', () => {
  const holds = (before: string, at: number[]) => {
    const { reader, shown } = readerOf([before, ...cutUp('\n⚠ Individual quota reached. Resets in 1h.\n', at)]);
    expect(() => reader.conclude({ stopReason: 'end_turn', usage: undefined })).toThrow(/quota is spent/);
    expect(shown.text.trimEnd()).toBe(before.trimEnd());
  };
  fc.assert(fc.property(fc.string(), cuts, holds), { seed: 6, numRuns: 300 });
});

test('however it is cut up, an answer with usage arrives whole', () => {
  const piece = fc.constantFrom(
    '\n',
    '⚠',
    '⚠️',
    ' ',
    'quota reached',
    'Your previous response was cut off because it exceeded the output token limit',
    'x'.repeat(5000),
  );
  const holds = (pieces: string[], at: number[]) => {
    const { reader, shown } = readerOf(cutUp(pieces.join(''), at));
    expect(reader.conclude({ stopReason: 'end_turn', usage })).toBe('done');
    expect(shown.text).toBe(pieces.join(''));
  };
  fc.assert(fc.property(fc.array(piece), cuts, holds), { seed: 7, numRuns: 300 });
});

test('fields of any wrong shape are read as absent', () => {
  const fields = [
    'name',
    'kind',
    'status',
    'rawInput',
    'rawOutput',
    'content',
    'usage',
    'used',
    'size',
    'configOptions',
    'title',
  ];
  const holds = (junk: object) => {
    expect(readStep(toolCall.parse({ ...junk, toolCallId: '1' }), undefined, '/').id).toBe('1');
    expect(promptReply.parse({ ...junk, stopReason: 'end_turn' }).usage?.inputTokens ?? 0).toBeGreaterThanOrEqual(0);
    expect(sessionNews.parse({ ...junk, sessionUpdate: 'x' }).used).toBeGreaterThanOrEqual(0);
  };
  fc.assert(fc.property(fc.dictionary(fc.constantFrom(...fields), fc.jsonValue()), holds), { seed: 8, numRuns: 300 });
});

test.each([
  ['view_file', { AbsolutePath: '/a' }, { kind: 'read', path: '/a' }],
  ['write_to_file', { TargetFile: 'b/../a', CodeContent: 'x' }, { kind: 'edit', path: '/p/a', newText: 'x' }],
  [
    'replace_file_content',
    { TargetFile: '/a', TargetContent: 'x', ReplacementContent: 'y' },
    { kind: 'edit', path: '/a', oldText: 'x', newText: 'y' },
  ],
  ['run_command', { CommandLine: 'ls', Cwd: '/etc' }, { kind: 'command', command: 'ls', directory: '/etc' }],
  ['run_command', { Command: 'renamed' }, { kind: 'other' }],
  ['mcp_files_read', { Path: '/a' }, { kind: 'other' }],
  ['run_command', { CommandLine: 'vite', IsDaemon: true }, { kind: 'command', command: 'vite', isDaemon: true }],
  ['write_file', { Path: '/p/link/../a' }, { kind: 'edit', path: '/p/a' }],
  ['search_web', { query: 'q' }, { kind: 'web-search', query: 'q' }],
  [
    'invoke_subagent',
    { Prompt: 'p', Role: 'r', TypeName: 't' },
    { kind: 'subagent', type: 't', role: 'r', prompt: 'p' },
  ],
  ['schedule', { Prompt: 'p' }, { kind: 'timer', prompt: 'p' }],
  ['update_steps', {}, { kind: 'bookkeeping' }],
  ['manage_task', { Action: 'status' }, { kind: 'bookkeeping' }],
  ['manage_task', { Action: 'send_input' }, { kind: 'other' }],
  ['define_subagent', {}, { kind: 'other' }],
  ['run_workflow', {}, { kind: 'other' }],
  ['swarm', {}, { kind: 'other' }],
])('%s %j', (name, input, action) => expect(readAction(name, input, '/p', { kind: 'read' })).toEqual(action));

test.each([
  [
    { kind: 'execute', title: 'npm test' },
    { kind: 'command', command: 'npm test' },
  ],
  [{ kind: 'execute', title: 'MCP Tool deploy' }, { kind: 'other' }],
  [{ kind: 'execute', name: 'deploy', rawInput: { CommandLine: 'ls' } }, { kind: 'other' }],
  [
    { kind: 'read', locations: [{ path: '/a' }] },
    { kind: 'read', path: '/a' },
  ],
  [
    { kind: 'edit', locations: [{ path: 'a' }] },
    { kind: 'edit', path: '/p/a' },
  ],
  [{ kind: 'edit', locations: [{ path: '/a' }, { path: '/b' }] }, { kind: 'other' }],
  [{ kind: 'bookkeeping' }, { kind: 'other' }],
])('a step that is only described, as %j', (call, action) => {
  expect(readStep(toolCall.parse({ ...call, toolCallId: '1' }), undefined, '/p').action).toEqual(action);
});

test('a form is filled with choices and with free text', () => {
  const choices = [
    { const: '1', title: 'Red' },
    { const: '2', title: 'Blue' },
  ];
  const properties = { q1: { oneOf: choices }, q1_other: {}, q2: { type: 'array', items: { anyOf: choices } } };
  const { fill } = readQuestions({ sessionId: '', requestedSchema: { properties } } as never);
  expect(fill([['Teal'], ['Red', 'Blue']])).toEqual({ q1_other: 'Teal', q2: ['1', '2'] });
});
