import { homedir } from 'node:os';
import { agyIsOnWindows, type Guest } from '@opencode-agy/engine';
import { type Command, parse, type SyntaxNode } from 'unbash';
import { asBash, hidesPath, movesByName, windowsFileCommands } from './powershell.ts';

export interface ShellParts {
  /** Every command that can run, as it is written. */
  commands: string[];
  /** What "always" allows for them, as the hosts' own shell tool has it. */
  always: string[];
  /** The paths that they move to, work on or redirect to, where those are spelled out. */
  paths: string[];
}

const fileCommands = new Set('cd pushd rm cp mv mkdir touch chmod chown cat tee'.split(' '));
const threeWords =
  /^((npm|pnpm|yarn|bun) (run|exec|dlx|x)|git (config|remote|stash)|docker compose|(gh|aws|gcloud|az) \S+)$/;
const twoWords =
  /^(git|npm|npx|pnpm|yarn|bun|deno|cargo|go|docker|make|pip|python3?|node|uv|kubectl|brew|mvn|gradle|sudo)$/;
const longestCommand = 100_000;
/** The user is asked about the rest. */
const mostGuesses = 5000;

/** Splits a command line with a real parser. Undefined if any of it cannot be understood. */
export function splitShell(line: string, guest?: Guest): ShellParts | undefined {
  const script = line.length > longestCommand ? undefined : agyIsOnWindows(guest) ? asBash(line) : line;
  if (script === undefined) return undefined;
  const parts: ShellParts = { commands: [], always: [], paths: [] };
  try {
    visit(parse(script), line, parts, guest);
  } catch {
    return undefined;
  }
  // The hosts allow an empty list, even where every command is denied.
  return parts.commands.length > 0 ? parts : { ...parts, commands: [line] };
}

/** For a line that cannot be parsed: all that might be a command in it, for the rules that deny. */
export function guessCommands(text: string, guest?: Guest): string[] {
  const lines = [...new Set(text.split('\n', mostGuesses))];
  const parsed = text.length > longestCommand ? [] : lines.flatMap((line) => splitShell(line, guest)?.commands ?? []);
  const pieces = text.split(/[\r\n;&|`(){}]/, mostGuesses);
  return [...new Set([text, ...[...lines, ...parsed, ...pieces].flatMap((guess) => guess.trim() || [])])];
}

function visit(value: unknown, outerSource: string, parts: ShellParts, guest?: Guest): void {
  if (typeof value !== 'object' || value === null) return;
  const node = value as SyntaxNode;
  const source = (node.type === 'Script' && node.source) || outerSource;
  if (node.type === 'Script' && node.errors?.length) throw new SyntaxError(node.errors[0]?.message);
  if ('script' in node && !node.script) throw new SyntaxError('a substitution could not be parsed');
  if (node.type === 'Command') addCommand(node, source, parts, guest);
  // These evaluate their operands as arithmetic, which can run commands.
  if (node.type === 'TestCommand' || node.type === 'ArithmeticCommand')
    parts.commands.push(source.slice(node.pos, node.end));
  // A loop over PATH or the like changes what the commands in it run.
  if ((node.type === 'For' || node.type === 'Select') && /^[A-Z_]{2,}$/.test(node.name.value))
    parts.commands.push(`for ${node.name.value}`);
  if (node.type === 'Redirect' && node.target) addPath(node.target.value, parts, guest);
  // Where this leads cannot be known, so it must not pass as part of an allowed command.
  if (node.type === 'Redirect' && /[$`]/.test(node.target?.text ?? ''))
    parts.commands.push(source.slice(node.pos, node.end));
  // The parser fills in some children only when they are asked for, and `toJSON` asks.
  const fields = 'toJSON' in node && typeof node.toJSON === 'function' ? node.toJSON() : node;
  for (const child of Object.values(fields)) visit(child, source, parts, guest);
}

function addCommand(command: Command, source: string, parts: ShellParts, guest?: Guest): void {
  const text = source.slice(command.pos, command.end);
  const words = [command.name, ...command.args].flatMap((word) => (word?.type === 'Word' ? word.value : []));
  const [given = '', ...args] = words;
  const inPowerShell = agyIsOnWindows(guest);
  const name = inPowerShell ? given.toLowerCase() : given;
  if (inPowerShell && movesByName(name)) throw new SyntaxError('a folder is not spelled out');
  // In PowerShell a path can follow a flag and a colon.
  const isFlag = (word: string): boolean => word.startsWith('-') && !(inPowerShell && word.includes(':'));
  if (fileCommands.has(name) || (inPowerShell && windowsFileCommands.includes(name)))
    for (const arg of args.filter((word) => !isFlag(word))) addPath(arg, parts, guest);
  if (name === 'cd' && args.length === 0) addPath('~', parts, guest);
  // The hosts judge a plain `cd` by where it goes.
  if (name === 'cd' && command.prefix.length === 0 && command.redirects.length === 0 && /^cd [\w./@ -]+$/.test(text))
    return;
  parts.commands.push(text);
  const prefix = words
    .slice(0, threeWords.test(words.slice(0, 2).join(' ')) ? 3 : twoWords.test(name) ? 2 : 1)
    .join(' ');
  // A wildcard in the name would make "always" cover other commands.
  if (prefix && !/[*?]/.test(prefix)) parts.always.push(`${prefix} *`);
}

function addPath(word: string, parts: ShellParts, guest?: Guest): void {
  if (agyIsOnWindows(guest) && hidesPath(word)) throw new SyntaxError('a path is not spelled out');
  const path = word.replace(/^(~|\$HOME|\$\{HOME\})(?=$|\/)/, () => guest?.home ?? homedir());
  if (!/^\/dev\/(null|stdout|stderr)$/.test(path) && !/^[$`]/.test(path)) parts.paths.push(path);
}
