import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Account, accountFlags, orUndefined, resolveAccount, withheldVariables } from '@opencode-agy/engine';
import type { Runtime } from '../../runtime.ts';
import type { ConversationRef, Launch } from '../protocol.ts';
import { quote, quoteForPowerShell } from '../terminal/quote.ts';
import { projectOf } from './conversations.ts';

const keyLifeMs = 30_000;
export const stillWorking = 'agy is working in this conversation. Wait for it, or stop it first.';

/** Lets go of a conversation and says how to open it. agy has no lock, and two writers would overwrite each other. */
export async function handOver(runtime: Runtime, conversation: ConversationRef): Promise<Launch> {
  const { engine, options } = runtime;
  const { account, binary, args, directory } = await prepare(runtime, conversation);
  if (!existsSync(directory)) throw new Error(`This conversation's folder is gone: ${directory}`);
  const { env } = engine.installation.launch(binary, account, args, directory);
  if (!(await letGo(runtime, conversation.id))) throw new Error(stillWorking);
  const key = await keySource(account, options.stateDir);
  // A new pane has the terminal's environment, which can hold keys that ours does not.
  const ofOtherAccounts = withheldVariables(account, options);
  const unset = [...new Set([...ofOtherAccounts, ...Object.keys(process.env).filter((name) => !(name in env))])];
  return { command: [binary.path, ...args], directory, set: settingsOf(account), unset, ...key };
}

/** For the user's own shell. It names the variable with the API key, never the key. */
export async function resumeCommand(runtime: Runtime, conversation: ConversationRef): Promise<string> {
  const { account, binary, args, directory } = await prepare(runtime, conversation);
  // The user may run it at any time. A turn that is running lets go of a shared conversation when it ends.
  if (!(await letGo(runtime, conversation.id))) runtime.engine.conversations.share(conversation.id);
  const keyEnv = account.auth === 'api-key' && (account.apiKeyEnv ?? 'GEMINI_API_KEY');
  const settings = Object.entries(settingsOf(account));
  const command = [binary.path, ...args];
  if (process.platform === 'win32') {
    return [
      `cd -LiteralPath ${quoteForPowerShell(directory)}`,
      ...(keyEnv ? [`$env:GEMINI_API_KEY = $env:${keyEnv}`] : []),
      ...settings.map(([name, value]) => `$env:${name} = ${quoteForPowerShell(value)}`),
      `& ${command.map(quoteForPowerShell).join(' ')}`,
    ].join('; ');
  }
  return [
    `cd ${quote(directory)} &&`,
    ...(keyEnv ? [`GEMINI_API_KEY="$${keyEnv}"`] : []),
    ...settings.map(([name, value]) => `${name}=${quote(value)}`),
    ...command.map(quote),
  ].join(' ');
}

interface Resume {
  account: Account;
  binary: Awaited<ReturnType<Runtime['engine']['installation']['binary']>>;
  args: string[];
  directory: string;
}

async function prepare(runtime: Runtime, { id, account: name, directory }: ConversationRef): Promise<Resume> {
  const account = resolveAccount(runtime.options, name, runtime.connectedKey);
  const binary = await runtime.engine.installation.binary();
  const args = [...accountFlags(account), '--conversation', id];
  return { account, binary, args, directory: directory ?? projectOf(runtime) };
}

const settingsOf = ({ baseUrl }: Account): Launch['set'] => (baseUrl ? { GOOGLE_GEMINI_BASE_URL: baseUrl } : {});

/** False while a turn has the conversation, in this process or another. */
async function letGo({ engine }: Runtime, id: string): Promise<boolean> {
  const busy = new AbortController();
  const unlock = await engine.conversations
    .lock(id, { signal: busy.signal, onWait: () => busy.abort() })
    .catch(() => undefined);
  if (!unlock) return false;
  try {
    engine.conversations.share(id);
    await engine.release(id);
    return true;
  } finally {
    unlock();
  }
}

/** tmux and most terminals take variables only as arguments, which every user can see. A pipe stores nothing. */
async function keySource(account: Account, stateDir: string): Promise<Pick<Launch, 'keyPipe' | 'keyEnv'>> {
  if (!account.apiKey) return {};
  if (process.platform === 'win32') return { keyEnv: account.apiKeyEnv ?? 'GEMINI_API_KEY' };
  const folder = join(stateDir, 'pipes');
  const keyPipe = join(folder, randomUUID());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await promisify(execFile)('mkfifo', ['-m', '600', keyPipe]);
  // Opened for reading too, so that neither call waits for the other end.
  const pipe = openSync(keyPipe, 'r+');
  writeSync(pipe, `${account.apiKey}\n`);
  setTimeout(() => {
    closeSync(pipe);
    orUndefined(() => rmSync(keyPipe));
  }, keyLifeMs).unref();
  return { keyPipe };
}
