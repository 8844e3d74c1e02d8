import { execFile, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { killAll, processTree } from './processes.ts';
import type { Launch } from './run.ts';
import { contains, until } from './until.ts';

export const hasTmux = spawnSync('tmux', ['-V']).status === 0;

export interface TuiOptions {
  args?: string[];
  width?: number;
  height?: number;
}

export interface Tui {
  pid: number;
  /**
   * Types the text as it is, and waits until it shows; follow it with `keys('Enter')`. `field` must first match the
   * screen as far as the cursor's line.
   */
  type(text: string, field?: RegExp): Promise<void>;
  /** Presses keys by their names in tmux: `Enter`, `Escape`, `M-a`, `C-p`. */
  keys(...keys: string[]): Promise<void>;
  screen(): Promise<string>;
  /** Waits until the screen shows it, and gives that screen. */
  see(wanted: string | RegExp, timeoutMs?: number): Promise<string>;
  close(): Promise<void>;
}

export async function startTui(launch: Launch, { args = [], width = 140, height = 50 }: TuiOptions): Promise<Tui> {
  const { binary, cwd, env } = launch;
  const socketName = `agy-test-${randomUUID()}`;
  const tmux = async (...command: string[]) => {
    const global = ['-u', '-f', '/dev/null', '-L', socketName];
    return (await promisify(execFile)('tmux', [...global, ...command], { cwd, env })).stdout;
  };

  // A pane that outlives its program still shows why that ended.
  const keepPane = ['set-option', '-g', 'remain-on-exit', 'on', ';'];
  const session = [
    'new-session',
    '-d',
    '-x',
    `${width}`,
    '-y',
    `${height}`,
    '-P',
    '-F',
    '#{pid} #{pane_pid} #{socket_path}',
  ];
  const started = await tmux(...keepPane, ...session, 'env', `PWD=${cwd}`, binary, ...args);
  const [serverPid, pid, socketPath = ''] = started.trim().split(' ');
  const screen = () => tmux('capture-pane', '-p');
  /** The hosts draw a field before they give it the focus, and drop the keys in between. The cursor tells when. */
  async function awaitCursor(what: string, isThere: (lines: string[]) => boolean) {
    let last = '';
    const look = async () => {
      last = await tmux('display-message', '-p', '#{cursor_flag} #{cursor_y}', ';', 'capture-pane', '-p');
      const [cursor = '', ...lines] = last.split('\n');
      const [isShown, row] = cursor.split(' ').map(Number);
      return isShown === 1 && isThere(lines.slice(0, Number(row) + 1));
    };
    await until(() => `${what} at the cursor:\n${last}`, look);
  }
  let closed = false;

  return {
    pid: Number(pid),
    async type(text, field = /^/) {
      await awaitCursor(`${field}`, (lines) => field.test(lines.join('\n')));
      // As bytes, since tmux takes a trailing semicolon for the end of its own command.
      await tmux('send-keys', '-H', ...[...Buffer.from(text)].map((byte) => byte.toString(16)));
      await awaitCursor(text, (lines) => lines.at(-1)?.includes(text) === true);
    },
    async keys(...keys) {
      // In one write, since a host forgets its leader key when the screen changes before the next key.
      await tmux('send-keys', ...keys);
    },
    screen,
    see(wanted, timeoutMs) {
      let last = '';
      const look = async () => {
        last = await screen();
        return contains(last, wanted) && last;
      };
      return until(() => `${wanted} on the screen:\n${last}`, look, timeoutMs);
    },
    async close() {
      if (closed) return;
      closed = true;
      killAll(processTree(Number(serverPid)));
      await rm(socketPath, { force: true });
    },
  };
}
