import { since } from './version.ts';

export interface Flags {
  subcommand?: string;
  /** Why agy would refuse this command line. */
  error?: string;
  has(name: string): boolean;
  get(name: string): string | undefined;
  all(name: string): string[];
}

/** Flag name to the release that brought it. A trailing `=` marks a flag that takes a value. */
type FlagTable = Record<string, string>;

const COMMON: FlagTable = {
  'add-dir=': '1',
  'agent=': '1.1.1',
  'cli_dir_name=': '1.5',
  'dangerously-skip-permissions': '1',
  'gemini_dir=': '1',
  'log-file=': '1',
  help: '1',
  sandbox: '1',
};

const MAIN: FlagTable = {
  ...COMMON,
  continue: '1',
  'conversation=': '1',
  'disable-slash-commands': '1.1.9',
  'effort=': '1.1.5',
  'input-format=': '1.1.15',
  'json-schema=': '1.1.8',
  'mode=': '1.1',
  'model=': '1.1.5',
  'new-project': '1.0.12',
  'output-format=': '1.1.8',
  'print=': '1',
  'print-timeout=': '1',
  'project=': '1.0.12',
  'prompt-interactive=': '1',
  'remote-agent': '1.5',
  'remote-control': '1.5',
  'settings=': '1.5.2',
  version: '1',
};

const ACP: FlagTable = {
  ...COMMON,
  'app-data-dir=': '1',
  'disable-telemetry': '1',
  'gemini-dir=': '1',
  'ide-mcp-port=': '1',
  'include-default-customizations': '1',
  login: '1',
  'process-per-session': '1',
  stdio: '1',
};

const HIDDEN = ['cli_dir_name', 'gemini_dir', 'h', 'help', 'version'];
const SUBCOMMANDS: Record<string, FlagTable> = { acp: ACP, models: { help: '1' }, help: {} };
const ALIASES: Record<string, string> = {
  p: 'print',
  prompt: 'print',
  c: 'continue',
  i: 'prompt-interactive',
  h: 'help',
};

export function flagNames(subcommand?: string): string[] {
  const table = SUBCOMMANDS[subcommand ?? ''] ?? MAIN;
  const names = Object.entries(table).flatMap(([name, release]) => (since(release) ? name.replace('=', '') : []));
  const aliases = Object.keys(ALIASES).filter((alias) => names.includes(ALIASES[alias] ?? ''));
  return [...names, ...aliases].filter((name) => !HIDDEN.includes(name)).sort();
}

/** Reads a command line as Go's flag package does: one dash or two, and a value after `=` or in the next argument. */
export function parseFlags(argv: string[]): Flags {
  const values = new Map<string, string[]>();
  const flags: Flags = {
    has: (name) => values.has(name),
    get: (name) => values.get(name)?.at(-1),
    all: (name) => values.get(name) ?? [],
  };
  const rest = [...argv];
  let table = MAIN;

  for (let argument = rest.shift(); argument !== undefined; argument = rest.shift()) {
    const [, typed, inline] = /^--?([^=]+)(?:=(.*))?$/s.exec(argument) ?? [];
    if (typed === undefined) {
      const next = flags.subcommand ? undefined : SUBCOMMANDS[argument];
      if (next) [flags.subcommand, table] = [argument, next];
      else flags.error ??= `error: unexpected argument "${argument}"`;
      continue;
    }
    const name = ALIASES[typed] ?? typed;
    const release = table[name] ?? table[`${name}=`];
    if (!release || !since(release)) flags.error ??= `flags provided but not defined: -${typed}`;
    const value = inline ?? (`${name}=` in table ? rest.shift() : 'true');
    if (value === undefined) flags.error ??= `flag needs an argument: -${typed}`;
    else if (!(name in table && value === 'false')) values.set(name, [...flags.all(name), value]);
  }
  return flags;
}
