import { posix } from 'node:path';
import { runtimeClient } from '../channel/clients.ts';
import { AgyError } from '../errors/agy-error.ts';
import { isDrive, type Mount, toHost } from './mounts.ts';

/** What we need to know of a distribution. */
export interface Survey {
  mounts: Mount[];
  /** These two are Linux's. */
  home: string;
  searchPath: string;
  /** Windows' name for agy's own folder. */
  agyDir: string;
}

/** What makes our runtime run a script. Only a variable that WSLENV names reaches a Windows program. */
export const interopEnv = {
  ...runtimeClient.env,
  WSLENV: Object.keys(runtimeClient.env)
    .map((name) => `${name}/w`)
    .join(':'),
};

/**
 * Prints a fact on each line. /etc/wsl.conf can move the drives from /mnt, and a folder there need not be a drive, so
 * wslpath is asked. Only a login shell has the user's PATH, but its profile may print, or set another API key. So
 * agy gets that PATH, and no login shell.
 */
export const surveyScript = [
  'runtime=$(wslpath -u "$1") && drives=$(dirname "$(wslpath -u "$2")") && shift 2 || exit',
  'for folder in "$drives"/[a-z] /; do printf "mount=%s\\t%s\\n" "$folder" "$(wslpath -w "$folder")"; done',
  'printf "home=%s\\nagyDir=%s\\nPATH=%s\\n" "$HOME" "$(realpath -m "$HOME/.gemini")" "$PATH"',
  '"$SHELL" -lc "echo; env" </dev/null 2>/dev/null | grep -m 1 ^PATH=',
  'ps axeww -o pid= >/dev/null && echo ps=yes',
  'export "$@"; "$runtime" --version </dev/null >/dev/null && echo interop=yes',
  'exit 0',
].join('; ');

export const surveyArgs = (): string[] => [
  runtimeClient.command,
  runtimeClient.command.slice(0, 'C:\\'.length),
  ...Object.entries(interopEnv).map((pair) => pair.join('=')),
];

/** Throws if the distribution lacks something that a turn's safety depends on. */
export function readSurvey(distro: string, printed: string): Survey {
  const all = (name: string): string[] =>
    printed.split('\n').flatMap((line) => (line.startsWith(`${name}=`) ? line.slice(name.length + 1) : []));
  const need = (name: string, lack: string, fix: string): string => {
    const value = all(name).at(-1);
    if (value) return value;
    throw new AgyError({ kind: 'bad-input', what: `The WSL distribution "${distro}" ${lack}`, fix });
  };
  need(
    'interop',
    "cannot start Windows programs, so agy's steps could not be checked",
    'Turn on [interop] in its /etc/wsl.conf, and run `wsl --shutdown`.',
  );
  need('ps', "has no full `ps`, so agy's commands could not be ended", 'Install its package procps.');
  const agyDir = need('agyDir', 'has no `realpath -m`, so links could not be followed', 'Install its coreutils.');
  const home = need('home', 'has no home folder', 'Give its default user one.');
  const found = all('mount')
    .map((line) => line.split('\t'))
    .map(([guest = '', host = '']) => ({ guest: posix.normalize(guest), host }))
    .filter((mount) => isDrive(mount) || mount.guest === '/');
  // Windows cannot follow a Linux link, and agy's folder may be one.
  const ofAgy = { guest: `${home}/.gemini`, host: toHost(found, agyDir) };
  const mounts = [...found.filter(isDrive), ofAgy, ...found.filter((mount) => !isDrive(mount))];
  return { mounts, home, searchPath: all('PATH').at(-1) ?? '', agyDir: ofAgy.host };
}
