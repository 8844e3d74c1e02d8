import { existsSync } from 'node:fs';
import type { Account } from '../accounts/account.ts';
import { accountFlags, withheldVariables } from '../accounts/account-home.ts';
import type { EngineConfig } from '../config/config.ts';
import { launchFlags } from '../config/launch-flags.ts';
import type { Conversations } from '../conversations/conversations.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Installation } from '../process/installation.ts';
import { isWindows } from '../state/windows.ts';
import { quote, quoteForPowerShell } from '../text/quote.ts';
import { refuseInWsl } from '../wsl/guest.ts';
import { keySource } from './key-source.ts';
import type { TerminalLaunch } from './terminal-launch.ts';

/** The parts of the engine that hold a conversation. */
interface Holder {
  config: EngineConfig;
  installation: Installation;
  conversations: Conversations;
  release(conversationId: string): Promise<void>;
}

export interface Resumable {
  id: string;
  account: Account;
  directory: string;
}

export const stillWorking = 'agy is working in this conversation. Wait for it, or stop it first.';

/** Lets go of a conversation and says how to open it. agy has no lock, and two writers would overwrite each other. */
export async function handOver(holder: Holder, conversation: Resumable): Promise<TerminalLaunch> {
  const { id, account, directory } = conversation;
  const { config, installation } = holder;
  requireLocalAgy(config);
  if (!existsSync(directory))
    throw new AgyError({ kind: 'bad-input', message: `This conversation's folder is gone: ${directory}` });
  const { binary, args, env } = installation.launch(
    await installation.binary(),
    account,
    resumeArgs(conversation, config),
  );
  if (!(await letGo(holder, id))) throw new AgyError({ kind: 'limited', message: stillWorking });
  const key = await keySource(account, config.stateDir);
  // A new pane has the terminal's environment, which can hold keys that ours does not.
  const ofOtherAccounts = withheldVariables(account, config);
  const unset = [...new Set([...ofOtherAccounts, ...Object.keys(process.env).filter((name) => !(name in env))])];
  return { command: [binary, ...args], directory, set: settingsOf(account), unset, ...key };
}

/** A line for the user's own shell. It names the variable with the API key, never the key. */
export async function resumeCommand(holder: Holder, conversation: Resumable): Promise<string> {
  const { id, account, directory } = conversation;
  requireLocalAgy(holder.config);
  const command = [(await holder.installation.binary()).path, ...resumeArgs(conversation, holder.config)];
  // The user may run it at any time. A turn that is running lets go of a shared conversation when it ends.
  if (!(await letGo(holder, id))) holder.conversations.share(id);
  const keyEnv = account.auth === 'api-key' && (account.apiKeyEnv ?? 'GEMINI_API_KEY');
  const settings = Object.entries(settingsOf(account));
  if (isWindows) {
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

const requireLocalAgy = (config: EngineConfig): void =>
  refuseInWsl(config, "Opening a conversation in agy's own terminal", 'Go on with it here.');

const resumeArgs = ({ id, account, directory }: Resumable, config: EngineConfig): string[] => [
  ...accountFlags(account),
  // An added folder that is given without the project becomes the commands' directory.
  ...launchFlags({ ...config, addDirs: config.addDirs.length > 0 ? [directory, ...config.addDirs] : [] }),
  '--conversation',
  id,
];

const settingsOf = ({ baseUrl }: Account): TerminalLaunch['set'] =>
  baseUrl ? { GOOGLE_GEMINI_BASE_URL: baseUrl } : {};

/** False while a turn has the conversation, in this process or another. */
async function letGo(holder: Holder, id: string): Promise<boolean> {
  const busy = new AbortController();
  const unlock = await holder.conversations
    .lock(id, { signal: busy.signal, onWait: () => busy.abort() })
    .catch(() => undefined);
  if (!unlock) return false;
  try {
    holder.conversations.share(id);
    await holder.release(id);
    return true;
  } finally {
    unlock();
  }
}
