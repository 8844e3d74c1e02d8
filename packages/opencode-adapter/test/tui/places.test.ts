import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms } from '@opencode-agy/engine/programs';
import { quote, quoteForPowerShell } from '@opencode-agy/engine/quote';
import { type TerminalLaunch, toProcess } from '@opencode-agy/engine/terminal-launch';
import { describe, expect, test } from 'vitest';
import { findPlaces } from '../../src/tui/terminal/places.ts';

const awkward = `it's "$HOME" \\ \`id\` #(id) *;`;

/** A PATH with only these programs. Each is a shell script with the given body. */
function machine(programs: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'places-'));
  for (const name of ['env', 'sh']) symlinkSync(findPrograms(name)[0] ?? name, join(folder, name));
  for (const [name, body] of Object.entries(programs))
    writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const directory = join(folder, awkward);
  mkdirSync(directory);
  const report = join(folder, 'report');
  const script = `printf '%s\\n' "$PWD" "$1" "$BASE" "\${OTHER_KEY-unset}" > ${quote(report)}`;
  const launch: TerminalLaunch = {
    command: ['sh', '-c', script, 'agy', awkward],
    directory,
    set: { BASE: awkward },
    unset: ['OTHER_KEY'],
  };
  return {
    PATH: folder,
    launch,
    ran: () => readFileSync(report, 'utf8').trimEnd().split('\n'),
    expected: [directory, awkward, awkward, 'unset'],
  };
}

describe('the places on offer', () => {
  const all = { tmux: '', herdr: '', kitty: '', xterm: '', osascript: '', 'wt.exe': '' };
  test.each<[string, NodeJS.Platform, NodeJS.ProcessEnv, string[]]>([
    ['a bare console', 'linux', {}, []],
    ['tmux on a desktop', 'linux', { TMUX: 'x', DISPLAY: ':0' }, ['a tmux split', 'a new kitty window']],
    ['a chosen terminal', 'linux', { WAYLAND_DISPLAY: 'w', TERMINAL: 'xterm' }, ['a new xterm window']],
    ['Herdr', 'linux', { HERDR_ENV: '1' }, ['a Herdr split']],
    ['WSL', 'linux', { WSL_DISTRO_NAME: 'Debian' }, ['a new Windows Terminal window']],
    ['Windows Terminal', 'win32', { WT_SESSION: 'x', LOCALAPPDATA: 'C:\\Local' }, ['a new Windows Terminal window']],
    ['macOS', 'darwin', {}, ['a new Terminal window']],
    ['macOS over SSH', 'darwin', { SSH_CONNECTION: 'x' }, []],
  ])('%s', (_, platform, env, names) => {
    expect(findPlaces({ ...env, PATH: machine(all).PATH }, platform).map(({ name }) => name)).toEqual(names);
  });

  test('leave out what is not installed', () => {
    expect(findPlaces({ TMUX: 'x', HERDR_ENV: '1', DISPLAY: ':0', PATH: machine({}).PATH }, 'linux')).toEqual([]);
  });
});

describe('the folder, the arguments and the environment arrive as they are', () => {
  const herdr = `if [ "$*" = "pane split --current --direction right --focus" ]
    then echo '{"result":{"pane":{"pane_id":"p2"}}}'
    else [ "$2 $3" = "run p2" ] && sh -c "$4"; fi`;
  test.each<[string, NodeJS.Platform, NodeJS.ProcessEnv, string]>([
    ['herdr', 'linux', { HERDR_ENV: '1' }, herdr],
    ['osascript', 'darwin', {}, 'sh -c "$3"'],
    ['wezterm', 'linux', { DISPLAY: ':0' }, '[ "$1 $2" = "start --" ] && shift 2 && cd / && "$@"'],
  ])('through %s', async (program, platform, env, body) => {
    const { PATH, launch, ran, expected } = machine({ [program]: body });
    await findPlaces({ ...env, PATH, OTHER_KEY: 'secret' }, platform)[0]?.open(launch);
    expect(ran()).toEqual(expected);
  });
});

test('a split that cannot be made is reported', async () => {
  const { PATH, launch } = machine({ tmux: 'echo "no space for new pane" >&2; exit 1' });
  await expect(findPlaces({ PATH, TMUX: 'x' }, 'linux')[0]?.open(launch)).rejects.toThrow(
    /^tmux: no space for new pane$/,
  );
});

test('on Windows the key travels in the environment, and a missing one is named', () => {
  const launch: TerminalLaunch = { command: ['agy'], directory: 'C:\\work', set: {}, unset: ['WORK'], keyEnv: 'WORK' };
  expect(toProcess(launch, { WORK: 'k' }, 'win32')).toEqual({
    argv: ['agy'],
    cwd: 'C:\\work',
    env: { GEMINI_API_KEY: 'k' },
  });
  expect(() => toProcess(launch, {}, 'win32')).toThrow('WORK');
});

test.each([awkward, '', '~', '=ls', '--gemini_dir=/a/b', 'a\nb'])('a shell reads %j back', (word) => {
  expect(execFileSync('sh', ['-c', `printf %s ${quote(word)}`], { encoding: 'utf8' })).toBe(word);
});

test('PowerShell gets both kinds of quote doubled', () => {
  expect(quoteForPowerShell("it's Al’s")).toBe("'it''s Al’’s'");
});
