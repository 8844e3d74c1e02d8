import { agyIsOnWindows, type Guest } from '@opencode-agy/engine';
import { type Command, parse, type Redirection, type SyntaxNode, type Word } from 'unbash';
import { asBash, windowsReaders } from './powershell.ts';

/** Says whether a program changes nothing when it is given these arguments. */
type Check = (args: string[]) => boolean;

/** No argument makes one of these write a file or start a program. */
const readers = new Set(
  `basename cat cmp comm cut df diff dirname du echo egrep fgrep grep head jq ls nl pwd readlink realpath stat tac tail tr
   true uname wc which whoami`.split(/\s+/),
);

/** Programs take any clear start of a long flag for the flag, and several short flags in one word. */
const without =
  (longFlags: string[], letters = ''): Check =>
  (args) =>
    !args.some((arg) => {
      const [flag = ''] = arg.split('=');
      if (flag.startsWith('--')) return flag !== '--' && longFlags.some((long) => long.startsWith(flag));
      return flag.startsWith('-') && [...letters].some((letter) => flag.includes(letter));
    });

const only =
  (form: RegExp): Check =>
  (args) =>
    args.every((arg) => form.test(arg));

const gitReaders = new Set(
  'blame cat-file describe diff grep log ls-files ls-tree merge-base rev-list rev-parse shortlog show show-ref status'.split(
    ' ',
  ),
);
const gitFlags = without(['--output', '--ext-diff', '--textconv', '--filters', '--show-signature', '--help']);
const gitGrepFlags = without(['--open-files-in-pager'], 'O');
/** With anything more, these make or delete something. */
const gitListings =
  /^(branch( (-[arv]+|--all|--remotes|--list|--show-current))*|tag( -l| --list)?|remote( -v)?|stash list)$/;

function git(args: string[]): boolean {
  const [command = '', ...rest] = args[0] === '--no-pager' ? args.slice(1) : args;
  if (command === 'grep' && !gitGrepFlags(rest)) return false;
  return gitReaders.has(command) ? gitFlags(rest) : gitListings.test([command, ...rest].join(' '));
}

const checks = new Map<string, Check>([
  ['git', git],
  ['rg', without(['--pre', '--hostname-bin', '--search-zip'], 'z')],
  ['find', only(/^(?!-(exec|ok|delete|fprint|fls))/)],
  ['sort', without(['--output', '--compress-program', '--temporary-directory'], 'oT')],
  ['tree', without([], 'oR')],
  ['file', without(['--compile', '--uncompress', '--uncompress-noreport'], 'CzZ')],
  // A second file is written to.
  ['uniq', only(/^-[cdiu]+$/)],
  // Other scripts can write and run.
  [
    'sed',
    ([flag, script = '', ...files]) => flag === '-n' && /^\d+(,(\d+|\$))?p$/.test(script) && only(/^[^-]/)(files),
  ],
]);

/**
 * Whether a command line surely changes nothing. `isHome` says whether a folder is the one that agy works in.
 * git is trusted only there: any other folder can pose as a repository, whose config names programs to run.
 */
export function isHarmless(line: string, isHome: (folder: string) => boolean, guest?: Guest): boolean {
  const inPowerShell = agyIsOnWindows(guest);
  const text = inPowerShell ? asBash(line) : line;
  if (text === undefined) return false;
  const script = parse(text);
  const commands = script.errors?.length ? [undefined] : script.commands.flatMap(plainCommands);
  let isAtHome = isHome('.');
  return commands.every((command) => {
    if (!command?.name || command.prefix.length > 0 || !command.redirects.every(writesNothing)) return false;
    const words = [command.name, ...command.args].map((word) => (word.type === 'Word' ? readWord(word) : undefined));
    if (!words.every((word) => word !== undefined) || words[0]?.isPattern) return false;
    const [name = '', ...args] = words.map(({ value }) => value);
    if (readers.has(name) || (inPowerShell && windowsReaders.includes(name.toLowerCase()))) return true;
    // Windows' own `sort` writes with `/O`.
    if (inPowerShell && name === 'sort') return args.length === 0;
    // A pattern can match a file with the name of a flag.
    if (words.some(({ isPattern, value }) => isPattern && !/^[\w./~]/.test(value))) return false;
    if (name === 'cd') isAtHome &&= args.length === 1 && !words[1]?.isPattern && isHome(args[0] ?? '');
    if (name === 'git' && args[0] === '-C')
      return isAtHome && !words[2]?.isPattern && isHome(args[1] ?? '') && git(args.slice(2));
    return name === 'cd' || ((name !== 'git' || isAtHome) && (checks.get(name)?.(args) ?? false));
  });
}

/** The commands of lists and pipes. Undefined stands for anything else, such as a loop or a background job. */
function plainCommands(node: SyntaxNode): (Command | undefined)[] {
  if (node.type === 'Statement') return node.background ? [undefined] : plainCommands(node.command);
  if (node.type === 'AndOr' || node.type === 'Pipeline') return node.commands.flatMap(plainCommands);
  return [node.type === 'Command' ? node : undefined];
}

const writesNothing = (redirect: Redirection): boolean =>
  redirect.type === 'Redirect' &&
  redirect.descriptor?.type !== 'FileDescriptorVariable' &&
  /^(>&[12]|&?>\/dev\/null)$/.test(`${redirect.operator}${redirect.target?.text}`);

/** Undefined if the shell would put something else in its place, other than the names of files. */
function readWord({ value, parts = [] }: Word): { value: string; isPattern: boolean } | undefined {
  const types = parts.flatMap((part) => (part.type === 'DoubleQuoted' ? part.parts : part)).map(({ type }) => type);
  const isPlain = types.every((type) => type === 'Literal' || type === 'SingleQuoted' || type === 'Glob');
  return isPlain ? { value, isPattern: types.includes('Glob') } : undefined;
}
