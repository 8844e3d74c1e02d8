import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import * as z from 'zod/mini';
import { readOptions } from '../../chat/src/options/options.ts';
import { optionsSchema } from '../../chat/src/options/schema.ts';
import { createProgram } from '../src/program.ts';

const root = fileURLToPath(new URL('../../..', import.meta.url));
const read = (path: string): string => readFileSync(join(root, path), 'utf8');
const docs = readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const pages = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...docs];

const program = createProgram();
const commands = commandsUnder(program);
const options = optionsUnder(z.toJSONSchema(optionsSchema, { io: 'input', unrepresentable: 'any' }));

/** The flags that the manual names and that belong to agy, OpenCode, npm or git. */
const flagsOfOthers = [
  ...['--add-dir', '--conversation', '--dangerously-skip-permissions', '--json-schema', '--sandbox', '--settings'],
  ...['--process-per-session', '--auto', '--thinking', '--install-links'],
];

describe.each(pages)('%s', (page) => {
  const text = read(page);

  test('links only to files and headings that exist', () => {
    expect(linksIn(text).filter((link) => !exists(link, page))).toEqual([]);
  });

  test('names only options that exist', () => {
    const named = matches(prose(text), /\boptions?\s+\[?`"?([\w.<>]+)/g);
    const dotted = matches(prose(text), /`((?:accounts|limits|models)\.(?!json)[\w.<>]+)`/g);
    const known = options.flatMap((path) => [path, path.split('.').at(-1)]);
    expect([...named, ...dotted].filter((name) => !known.includes(name.replace(/<\w+>/g, '*')))).toEqual([]);
  });

  test('shows only config that is valid', () => {
    const examples = matches(text, /^```json\n(.*?)^```/gms).flatMap((block) => optionsIn(JSON.parse(block)));
    expect(examples.flatMap((example) => readOptions(example).problems)).toEqual([]);
  });

  test('shows only commands that exist, with their own flags', () => {
    const wrong = callsIn(text).filter(
      ({ command, words, flags }) =>
        (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? '')) ||
        flags.some((flag) => !['--help', ...flagsOf(command)].includes(flag)),
    );
    expect(wrong.map(({ line }) => line)).toEqual([]);
  });

  test('names only flags that exist', () => {
    const known = ['--help', ...[program, ...commands].flatMap(flagsOf), ...flagsOfOthers];
    expect(matches(prose(text), /`(--[\w-]+)/g).filter((flag) => !known.includes(flag))).toEqual([]);
  });

  test('names only npm scripts that exist', () => {
    const { scripts } = JSON.parse(read('package.json'));
    expect(matches(text, /(?:^|`|&& )npm run (?:-s )?([\w:]+)/gm).filter((name) => !(name in scripts))).toEqual([]);
  });
});

test.each(docs)('the README links to %s', (page) => {
  expect(linksIn(read('README.md'))).toContain(page);
});

test.each([
  ['', 'docs/configuration.md', 'Options'],
  ['accounts.*.', 'docs/accounts.md', 'Account options'],
  ['models.*.', 'docs/models.md', 'Model options'],
  ['limits.interactive.', 'docs/limits.md', 'Lanes'],
  ['limits.automated.', 'docs/limits.md', 'Lanes'],
])('the options under "%s" are the rows of %s, "%s"', (prefix, page, heading) => {
  const inSchema = options.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
  const inTable = matches(section(page, heading), /^\| `(\w+)`/gm);
  expect(inTable.sort()).toEqual(inSchema.filter((name) => !name.includes('.')).sort());
});

test('every nested option is named', () => {
  const words = docs.flatMap((page) => codeIn(read(page))).flatMap((code) => code.split(/\W+/));
  expect(options.filter((path) => !words.includes(path.split('.').at(-1) ?? ''))).toEqual([]);
});

test('the defaults in the table are the real ones', () => {
  const rows = section('docs/configuration.md', 'Options').matchAll(/^\| `(\w+)` \| `("\w+"|\d+|true|false)` \|/gm);
  const documented = Object.fromEntries([...rows].map(([, name, value]) => [name, JSON.parse(value ?? '')]));
  const plain = Object.entries(readOptions().options).filter(
    ([, value]) => typeof value !== 'object' && /^\w+$/.test(String(value)),
  );
  expect(documented).toEqual(Object.fromEntries(plain));
});

test.each(commands.map((command) => [nameOf(command), command] as const))(
  'docs/cli.md shows `%s` with all of its flags',
  (_name, command) => {
    const calls = callsIn(read('docs/cli.md')).filter((call) => call.command === command);
    expect(calls).not.toEqual([]);
    expect(calls.flatMap(({ flags }) => flags)).toEqual(expect.arrayContaining(flagsOf(command)));
  },
);

function matches(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, found = '']) => found);
}

function prose(text: string): string {
  return text.replace(/^```.*?^```/gms, '');
}

function codeIn(text: string): string[] {
  const blocks = matches(text, /^```\w*\n(.*?)^```/gms).flatMap((block) => block.split('\n'));
  return [...blocks, ...matches(prose(text), /`([^`]+)`/g)];
}

function section(page: string, heading: string): string {
  return read(page).split(`\n## ${heading}\n`)[1]?.split('\n## ')[0] ?? '';
}

function linksIn(text: string): string[] {
  return matches(prose(text), /\]\((?!https?:)([^)\s]+)\)/g);
}

function exists(link: string, page: string): boolean {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(page), file) : page;
  if (!existsSync(join(root, target))) return false;
  return !anchor || matches(prose(read(target)), /^#+ (.+)/gm).some((heading) => anchorOf(heading) === anchor);
}

function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
}

/** Dotted paths, with `*` for a name that the user chooses. */
function optionsUnder(schema: z.core.JSONSchema._JSONSchema | undefined, prefix = ''): string[] {
  if (typeof schema !== 'object') return [];
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [
    prefix + key,
    ...optionsUnder(value, `${prefix}${key}.`),
  ]);
  return [...own, ...optionsUnder(schema.additionalProperties, `${prefix}*.`)];
}

/** An example is a config of OpenCode's or pi's, or else the options by themselves. */
function optionsIn(example: { plugin?: unknown[]; provider?: { agy?: { options?: unknown } } }): unknown[] {
  if (!['plugin', 'provider', 'providers', 'permission', 'model'].some((key) => key in example)) return [example];
  return [example.provider?.agy?.options, ...(example.plugin ?? []).filter(Array.isArray).map(([, own]) => own)];
}

function commandsUnder(parent: Command): Command[] {
  return parent.commands.flatMap((command) => (command.commands.length > 0 ? commandsUnder(command) : command));
}

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function flagsOf(command: Command): string[] {
  return command.options.flatMap(({ long }) => long ?? []);
}

/** Each use of the command in code, up to a comment, a pipe or the `--` that starts a client's arguments. */
function callsIn(text: string): { line: string; command: Command; words: string[]; flags: string[] }[] {
  return codeIn(text).flatMap((line) => {
    const typed = /(?:^|\s)opencode-agy\s+(.*)/s.exec(line)?.[1]?.split(/\s(?:#|\||\[?--)\s/)[0];
    if (!typed) return [];
    const words = typed.split(/\s+/);
    const below = (parent: Command) => parent.commands.find((command) => command.name() === words[0]);
    let command = program;
    for (let next = below(command); next; next = below(command)) {
      command = next;
      words.shift();
    }
    return { line, command, words, flags: matches(typed, /(--\w[\w-]*)/g) };
  });
}
