import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Action, messageBudget } from '@opencode-agy/engine';
import { describe, expect, test } from 'vitest';
import { describeSkills } from '../src/skills/describe-skills.ts';
import { readSkillHeader } from '../src/skills/front-matter.ts';
import { listedSkills } from '../src/skills/listed-skills.ts';
import { openPolicy, read, root, run, write } from './policy-rig.ts';

function skillFile(folder: string, text = '') {
  const path = join(root, folder, 'SKILL.md');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

const path = skillFile('R&D/review');
const entry = (name: string, more: string) =>
  `  <skill>\n    <name>${name}</name>\n    <description>Two\nlines</description>\n${more}  </skill>`;
const listing = (entries: string) => `Skills provide specialized instructions.\n<available_skills>\n${entries}\n`;

test.each([
  ['an escaped path', path.replace('&', '&amp;'), [path]],
  ['a URL', pathToFileURL(path).href, [path]],
  ['a skill that is built in', '&lt;built-in&gt;', []],
  ['a file that is gone', join(root, 'gone', 'SKILL.md'), []],
])("OpenCode 1's list with %s", (_, location, paths) => {
  const system = listing(entry('review', `    <location>${location}</location>\n`));
  expect(listedSkills(system, []).map((skill) => skill.path)).toEqual(paths);
});

test.each([
  'The following skill IDs are no longer available and must not be used: other, review.',
  'Skill guidance is no longer available. Do not use any previously listed skill.',
])('OpenCode 2 withdraws a skill with: %s', (update) => {
  const system = listing(entry('review', ''));
  expect(listedSkills(system, [], { review: path })).toHaveLength(1);
  expect(listedSkills(system, [`<system-update>\n${update}\n</system-update>`], { review: path })).toEqual([]);
});

test('thousands of skills leave room for the instructions, and the folder of the rest is named', () => {
  const skill = { id: 'a', name: 'a', description: 'long '.repeat(400), path, folder: dirname(path) };
  const text = describeSkills(Array(3000).fill(skill)) ?? '';
  expect(Buffer.byteLength(text)).toBeLessThan(messageBudget / 2);
  expect(text).toContain(`more skills in: ${join(root, 'R&D')}`);
});

test.each([
  ['\uFEFF---\r\nname: a\r\ndescription: Use when: asked\r\n---\r\n', { name: 'a' }],
  ['---\nname: a\ndescription: >\n  Two\n  lines\n---', { name: 'a' }],
  ['# Only a title', { problem: expect.stringContaining('does not start with front matter') }],
  ['---\nname: "a\ndescription: b\n---', { problem: 'its front matter is not valid YAML' }],
  ['---\ndescription: b\n---', { problem: 'its front matter has no name' }],
  ['---\nname: a\n---', { problem: 'its front matter has no description' }],
])('the front matter of %j', (text, header) =>
  expect(readSkillHeader(skillFile('any', text), 1)).toMatchObject(header),
);

describe("a listed skill's files", () => {
  const folder = dirname(path);
  const skills = [{ id: 'review', name: 'Review', description: '', path, folder }];
  symlinkSync(root, join(folder, 'out'));
  const asks = { external_directory: 'ask' } as const;

  test.each<[string, Action, Parameters<typeof openPolicy>[0], string]>([
    ['the skill is read even where other folders are denied', read(path), { external_directory: 'deny' }, 'allow'],
    ['the rule for the skill holds', read(path), { skill: { review: 'deny' } }, 'deny'],
    ['a file beside it is read', read(join(folder, 'notes.md')), asks, 'allow'],
    ['its folder is listed', run(`ls '${folder}'`), asks, 'allow'],
    ['the rules for reads hold there', read(join(folder, '.env')), { read: { '*.env': 'ask' } }, 'ask'],
    ['a link out of it is outside', read(join(folder, 'out', 'x')), asks, 'ask'],
    ['an edit is outside', write(path), asks, 'ask'],
  ])('%s', async (_, action, rules, effect) =>
    expect(await openPolicy(rules, { skills }).outcome(action)).toBe(effect),
  );
});
