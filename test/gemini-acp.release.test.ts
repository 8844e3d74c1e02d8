// The simulator is ours, and so shares our assumptions. Gemini CLI speaks the same protocol and does not.
import './private-home.ts';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import { afterAll, expect, test } from 'vitest';
import { createAgyProvider } from '../packages/opencode-adapter/src/entries/index.ts';
import { assistant, read, user } from '../packages/opencode-adapter/test/rig.ts';
import { startGeminiCli } from './harness/gemini-cli.ts';

const directory = join(homedir(), 'project');
mkdirSync(directory);
const gemini = await startGeminiCli(join(homedir(), 'gemini'));
const open = (permissions: 'allow' | 'deny') =>
  createAgyProvider({ binary: gemini.binary, directory, permissions, toolCards: 'all' });
const providers = { allow: open('allow'), deny: open('deny') };

afterAll(async () => {
  await Promise.all(Object.values(providers).map((provider) => provider.close()));
  await gemini.close();
});

async function send(prompt: LanguageModelV3Message[], { provider = providers.allow, stopOnText = false } = {}) {
  const stop = new AbortController();
  const { stream } = await provider('gemini-3.8-flash').doStream({ prompt, abortSignal: stop.signal });
  const reply = await read(stream, () => stopOnText && stop.abort());
  const cards = reply.all('tool-call').map(({ toolName, input }) => ({ toolName, input: JSON.parse(input) }));
  return { ...reply, cards, results: reply.all('tool-result') };
}

function file(name: string, content: string): string {
  const path = join(directory, name);
  writeFileSync(path, content);
  return path;
}

const heard = () =>
  gemini
    .lastSeen()
    .flatMap(({ role, text }) => (role === 'user' ? text : []))
    .join('\n');

test('answers, and gets the instructions that it has no place for with the message', async () => {
  const reply = await send([{ role: 'system', content: 'Be brief.' }, user(gemini.on('greet me', 'Hello.'))]);
  expect(reply).toMatchObject({ text: 'Hello.', error: undefined });
  expect(heard()).toContain('Be brief.');
});

test('shows a read by its kind and location', async () => {
  const call = { tool: 'read_file', input: { file_path: file('read.txt', 'pelican\n') } };
  const reply = await send([user(gemini.on('read it', call))]);
  expect(reply.text).toContain('pelican');
  expect(reply.cards).toMatchObject([{ toolName: 'read', input: { filePath: 'read.txt' } }]);
});

const replace = (path: string) => ({
  tool: 'replace',
  input: { file_path: path, old_string: 'one', new_string: 'two', instruction: 'Count on.' },
});

test('makes an edit, and shows its diff', async () => {
  const path = file('edit.txt', 'one\n');
  const reply = await send([user(gemini.on('edit it', replace(path)))]);
  expect(readFileSync(path, 'utf8')).toBe('two\n');
  expect(reply.cards).toMatchObject([{ toolName: 'edit', input: { filePath: 'edit.txt' } }]);
  expect(reply.results).toMatchObject([{ result: { output: expect.stringContaining('-one\n+two\n') } }]);
});

test('does not make an edit that is denied', async () => {
  const path = file('denied.txt', 'one\n');
  const reply = await send([user(gemini.on('edit that', replace(path)))], { provider: providers.deny });
  expect(readFileSync(path, 'utf8')).toBe('one\n');
  expect(reply.results).toMatchObject([{ isError: true, result: expect.stringContaining('Denied') }]);
});

const shell = (command: string) => ({ tool: 'run_shell_command', input: { command, description: 'Try it.' } });

test('runs a command, and shows its output', async () => {
  const reply = await send([user(gemini.on('run it', shell('expr 6 + 36 | tee ran.txt')))]);
  expect(readFileSync(join(directory, 'ran.txt'), 'utf8')).toBe('42\n');
  expect(reply.cards).toMatchObject([{ toolName: 'bash', input: { command: expect.stringContaining('expr 6 + 36') } }]);
  expect(reply.results).toMatchObject([{ result: { output: expect.stringContaining('42') } }]);
});

test('does not run a command that is denied', async () => {
  const reply = await send([user(gemini.on('run that', shell('touch denied')))], { provider: providers.deny });
  expect(existsSync(join(directory, 'denied'))).toBe(false);
  expect(reply.results).toMatchObject([{ isError: true, result: expect.stringContaining('Denied') }]);
});

test('stops when cancelled, and takes the next message', async () => {
  const first = user(gemini.on('go on for ever', { stallAfter: 'And so' }));
  expect(await send([first], { stopOnText: true })).toMatchObject({ text: 'And so', error: undefined });
  const reply = await send([first, assistant('And so'), user(gemini.on('are you there', 'Yes.'))]);
  expect(reply).toMatchObject({ text: 'Yes.', error: undefined });
});

test('remembers a chat after a restart, and hears each message once', async () => {
  const first = user(gemini.on('the word is heron', 'Noted.'));
  await send([first]);
  await providers.allow.close();
  providers.allow = open('allow');
  const reply = await send([first, assistant('Noted.'), user(gemini.on('which word', 'Heron.'))]);
  expect(reply).toMatchObject({ text: 'Heron.', error: undefined });
  expect(heard().match(/the word is heron/g)).toHaveLength(1);
});

test('Gemini CLI tried to reach nothing else', () => {
  expect(gemini.refused).toEqual([]);
});
