import { execFile, spawn } from 'node:child_process';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { findPrograms, foldersOnPath } from '@opencode-agy/engine/programs';
import { quote } from '@opencode-agy/engine/quote';
import { type TerminalLaunch, toProcess } from '@opencode-agy/engine/terminal-launch';
import { waitForExit } from './run-in-place.ts';

/** Somewhere beside OpenCode to run agy. */
export interface Place {
  /** Completes "Open in …". */
  name: string;
  open(launch: TerminalLaunch): Promise<unknown>;
}

interface Terminal {
  name: string;
  program: string;
  /** What goes before the command. Each of these takes the command as separate arguments. */
  flags: string[];
}

const wezterm: Terminal = { name: 'WezTerm', program: 'wezterm', flags: ['start', '--'] };
const linuxTerminals: Terminal[] = [
  wezterm,
  { name: 'Ghostty', program: 'ghostty', flags: ['-e'] },
  { name: 'kitty', program: 'kitty', flags: [] },
  { name: 'Alacritty', program: 'alacritty', flags: ['-e'] },
  { name: 'foot', program: 'foot', flags: [] },
  { name: 'Ptyxis', program: 'ptyxis', flags: ['--'] },
  { name: 'GNOME Terminal', program: 'gnome-terminal', flags: ['--'] },
  { name: 'Konsole', program: 'konsole', flags: ['-e'] },
  { name: 'Xfce Terminal', program: 'xfce4-terminal', flags: ['-x'] },
  { name: 'xterm', program: 'xterm', flags: ['-e'] },
];
const appleScript = 'on run argv\ntell application "Terminal"\ndo script (item 1 of argv)\nactivate\nend tell\nend run';

/** The splits and the one external terminal that can be used from here, best first. */
export function findPlaces(env = process.env, platform = process.platform): Place[] {
  const find = (program: string): string | undefined =>
    findPrograms(program, foldersOnPath(env.PATH ?? env.Path ?? ''))[0];
  const run = (program: string, args: string[]): Promise<string> =>
    promisify(execFile)(program, args, { env, timeout: 20_000 }).then(
      ({ stdout }) => stdout,
      // Node's own message repeats the whole command line.
      ({ stderr }) =>
        Promise.reject(new Error(`${basename(program)}: ${stderr?.trim() || 'it failed or did not answer'}`)),
    );
  const argvOf = (launch: TerminalLaunch): string[] => toProcess(launch, env, platform).argv;
  const window = (name: string, program: string, args: (launch: TerminalLaunch) => string[]): Place => ({
    name: `a new ${name} window`,
    open: (launch) => openWindow(program, args(launch), toProcess(launch, env, platform)),
  });

  function tmuxSplit(): Place | undefined {
    const tmux = env.TMUX && find('tmux');
    if (!tmux) return undefined;
    const split = ['split-window', '-h', ...(env.TMUX_PANE ? ['-t', env.TMUX_PANE] : []), '--'];
    // tmux takes a semicolon at the end of an argument for the end of its own command.
    const open: Place['open'] = (launch) =>
      run(tmux, [...split, ...argvOf(launch).map((arg) => arg.replace(/;$/, '\\;'))]);
    return { name: 'a tmux split', open };
  }

  function herdrSplit(): Place | undefined {
    const herdr = env.HERDR_ENV === '1' && platform !== 'win32' && find('herdr');
    if (!herdr) return undefined;
    return {
      name: 'a Herdr split',
      async open(launch) {
        const split = await run(herdr, ['pane', 'split', '--current', '--direction', 'right', '--focus']);
        // Herdr can only type into the new pane's shell.
        await run(herdr, ['pane', 'run', JSON.parse(split).result.pane.pane_id, argvOf(launch).map(quote).join(' ')]);
      },
    };
  }

  function windowsTerminal(): Place | undefined {
    const distro = env.WSL_DISTRO_NAME;
    // `wt.exe` is an app alias, which a search of PATH does not see from Windows itself.
    const alias = env.LOCALAPPDATA && join(env.LOCALAPPDATA, 'Microsoft', 'WindowsApps', 'wt.exe');
    const wt = platform === 'win32' ? env.WT_SESSION && alias : distro && find('wt.exe');
    if (!wt) return undefined;
    return window('Windows Terminal', wt, (launch) => {
      const start = distro ? ['wsl.exe', '-d', distro, '--exec'] : ['-d', launch.directory];
      return ['-w', 'new', ...start, ...argvOf(launch)].map((arg) => arg.replaceAll(';', '\\;'));
    });
  }

  function installedTerminal(): Place | undefined {
    const hasDisplay = env.DISPLAY || env.WAYLAND_DISPLAY;
    const candidates = platform === 'win32' || platform === 'darwin' ? [wezterm] : hasDisplay ? linuxTerminals : [];
    const inUse = `${env.TERM_PROGRAM} ${env.TERMINAL}`.toLowerCase();
    for (const { name, program, flags } of [
      ...candidates.filter((one) => inUse.includes(one.program)),
      ...candidates,
    ]) {
      const path = find(program);
      if (path) return window(name, path, (launch) => [...flags, ...argvOf(launch)]);
    }
    return undefined;
  }

  function macTerminal(): Place | undefined {
    const osascript = platform === 'darwin' && find('osascript');
    if (!osascript) return undefined;
    // Terminal, too, takes only a line for a shell.
    const open: Place['open'] = (launch) => run(osascript, ['-e', appleScript, argvOf(launch).map(quote).join(' ')]);
    return { name: 'a new Terminal window', open };
  }

  // Over SSH a window would open on the other machine's screen, unless X is forwarded.
  const isRemote = env.SSH_CONNECTION && !env.DISPLAY;
  const external = isRemote ? undefined : (windowsTerminal() ?? installedTerminal() ?? macTerminal());
  return [tmuxSplit(), herdrSplit(), external].filter((place) => place !== undefined);
}

/** Some terminals return at once and some stay, so only an early failure is one. */
function openWindow(program: string, args: string[], { cwd, env }: ReturnType<typeof toProcess>): Promise<unknown> {
  const child = spawn(program, args, { cwd, env, detached: true, stdio: 'ignore' });
  child.unref();
  return Promise.race([waitForExit(child, program), new Promise((done) => setTimeout(done, 1500).unref())]);
}
