import { existsSync } from 'node:fs';
import { isWindows } from '../state/windows.ts';
import type { Ticket } from './channel.ts';

/** `ask` sends its input and prints the one line that answers it. `pipe` copies both ways until either side ends. */
export type ClientMode = 'ask' | 'pipe';

/** A small program that joins its stdin and stdout to the channel. It exits with 1 if it cannot. */
export interface Client {
  command: string;
  /** The script's path follows these. */
  args: string[];
  env: Record<string, string>;
  scriptName: string;
  script(ticket: Ticket, mode: ClientMode): string;
}

/** bash cannot close half a connection, so a pipe sends this byte, which no JSON holds, when its input ends. */
export const endOfInput = 4;

const unreachable = 'opencode-agy-provider, which started this agy, does not answer.';

/** bash reads a byte at a time, which for the usual input of under 1 kB is quicker than starting `cat`. */
const bashAsk = `if IFS= read -r -d '' -n 2048 start; then
  printf %s "$start" >&3 && command -p cat >&3 || fail
else
  printf %s "$start" >&3 || fail
fi
read -r line <&3 || fail
printf %s "$line"`;

const bashPipe = `exec 4<&0
{ command -p cat; printf '\\${endOfInput}'; } <&4 >&3 2>/dev/null &
exec "$(command -pv cat)" <&3`;

/** Starts in about 2 ms. It needs nothing newer than macOS's bash 3.2, and nothing from PATH. */
const bashClient: Client = {
  command: existsSync('/bin/bash') ? '/bin/bash' : 'bash',
  // Takes no start-up file, function or option from the environment.
  args: ['-p'],
  // Spares it loading a locale.
  env: { LC_ALL: 'C' },
  scriptName: 'client.bash',
  script: ({ address, key, reply }, mode) => `unset TMOUT
LC_ALL=C
fail() { echo '${unreachable}' >&2; exit 1; }
exec 3<>/dev/tcp/127.0.0.1/${address} || fail
echo ${key} >&3
read -r line <&3 && [ "$line" = ${reply} ] || fail
${mode === 'ask' ? bashAsk : bashPipe}
`,
};

/** Whatever runs this code: Node, OpenCode's own binary or the desktop app. It takes about 65 ms to start. */
export const runtimeClient: Client = {
  command: process.execPath,
  args: [],
  env: { BUN_BE_BUN: '1', ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '', BUN_OPTIONS: '' },
  scriptName: 'client.cjs',
  script: (ticket, mode) => `const { address, key, reply } = ${JSON.stringify(ticket)};
const isPipe = ${mode === 'pipe'};
const socket = require('node:net').connect(typeof address === 'number' ? { port: address, host: '127.0.0.1' } : { path: address });
let received = '';
let isTrusted = false;
socket.setEncoding('utf8').on('error', () => {}).write(key + '\\n');
socket.on('data', (text) => {
  if (isTrusted && isPipe) return void process.stdout.write(text);
  received += text;
  if (isTrusted || !received.endsWith('\\n')) return;
  if (received !== reply + '\\n') return void socket.destroy();
  isTrusted = true;
  received = '';
  process.stdin.pipe(socket, { end: isPipe });
});
socket.on('close', () => {
  if (isTrusted && (isPipe || received.endsWith('\\n'))) process.stdout.write(received.trim(), () => process.exit(0));
  else process.stderr.write('${unreachable}\\n', () => process.exit(1));
});
`,
};

/** cmd reads a batch file in the console's code page, so a path with other letters reaches it in this variable. */
export const runtimeVariable = 'OPENCODE_AGY_RUNTIME';
export const clientEnvironment = isWindows ? { [runtimeVariable]: runtimeClient.command } : {};

/** The fastest first. */
export const clients: Client[] = isWindows ? [runtimeClient] : [bashClient, runtimeClient];
