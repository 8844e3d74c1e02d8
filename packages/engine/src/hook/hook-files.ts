import { spawn } from 'node:child_process';
import { join } from 'node:path';
import type { Ticket } from '../channel/channel.ts';
import { type Client, clientEnvironment, runtimeVariable } from '../channel/clients.ts';
import type { Tree } from '../channel/private-folder.ts';
import { systemProgram } from '../state/windows.ts';
import { quote } from '../text/quote.ts';
import { agyIsOnWindows, type Guest, pathForAgy } from '../wsl/guest.ts';

export const hookName = 'opencode_agy';
/** The one subfolder that agy is given. It becomes a workspace root, so the scripts and their key stay outside it. */
export const addedFolder = 'hook';

export type HookEvent = 'PreToolUse' | 'PreInvocation' | 'Stop';

const [batchName, shellName] = ['launch.cmd', 'launch.sh'];
/** A user may leave a prompt open for days. In milliseconds this still fits 32 bits. */
const promptTimeoutSeconds = 2_000_000;
const proofTimeoutMs = 20_000;

/**
 * The hook's folder. agy's command only names a launcher, so the client can be changed without agy reading anything
 * again. Without a client the launcher lets every step pass.
 */
export function hookFiles(
  folder: string,
  events: HookEvent[],
  connection?: { client: Client; ticket: Ticket },
  guest?: Guest,
): Tree {
  const handler = { type: 'command', command: hookCommand(folder, guest) };
  const handlers = {
    PreToolUse: [{ matcher: '*', hooks: [{ ...handler, timeout: promptTimeoutSeconds }] }],
    PreInvocation: [handler],
    Stop: [handler],
  };
  const hook = { enabled: true, ...Object.fromEntries(events.map((event) => [event, handlers[event]])) };
  const { client, ticket } = connection ?? {};
  return {
    ...(client && ticket && { [client.scriptName]: client.script(ticket, 'ask') }),
    ...(agyIsOnWindows(guest)
      ? { [batchName]: batchLauncher(client) }
      : { [shellName]: shellLauncher(folder, client) }),
    [addedFolder]: { '.agents': { 'hooks.json': JSON.stringify(events.length > 0 ? { [hookName]: hook } : {}) } },
  };
}

/** Runs the hook's command as agy does. Resolves to what it printed, or to undefined if it failed. */
export function runHookCommand(folder: string, input: string, guest?: Guest): Promise<string | undefined> {
  const [shell, flag] = agyIsOnWindows(guest) ? [systemProgram('cmd.exe'), '/c'] : ['/bin/sh', '-c'];
  const cwd = join(folder, addedFolder, '.agents');
  const child = (guest?.spawner([]) ?? spawn)(shell, [flag, hookCommand(folder, guest)], {
    cwd,
    env: { ...process.env, ...clientEnvironment },
    stdio: ['pipe', 'pipe', 'ignore'],
    windowsHide: true,
  });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stdin.on('error', () => {}).end(input);
  let late: NodeJS.Timeout | undefined;
  return new Promise<string | undefined>((resolve) => {
    late = setTimeout(() => resolve(void child.kill('SIGKILL')), proofTimeoutMs);
    child.on('error', () => resolve(undefined)).on('close', (code) => resolve(code === 0 ? output : undefined));
  }).finally(() => clearTimeout(late));
}

/** agy hands `cmd /c` a quote as `\"`, which it cannot read. So that path is relative to the folder of hooks.json. */
function hookCommand(folder: string, guest?: Guest): string {
  const launcher = join(folder, shellName);
  return agyIsOnWindows(guest) ? `..\\..\\${batchName}` : `. ${quote(pathForAgy(launcher, guest))}`;
}

function shellLauncher(folder: string, client?: Client): string {
  if (!client) return 'exit 0\n';
  const exports = Object.entries(client.env).map(([name, value]) => `export ${name}=${quote(value)}\n`);
  const words = [client.command, ...client.args, join(folder, client.scriptName)];
  return `${exports.join('')}exec ${words.map(quote).join(' ')}\n`;
}

function batchLauncher(client?: Client): string {
  if (!client) return '@exit /b 0\r\n';
  const program = /[^ -~]/.test(client.command) ? `%${runtimeVariable}%` : client.command.replaceAll('%', '%%');
  return [
    '@echo off',
    ...Object.entries(client.env).map(([name, value]) => `set "${name}=${value}"`),
    `"${program}" ..\\..\\${client.scriptName}`,
    'exit /b %errorlevel%\r\n',
  ].join('\r\n');
}
