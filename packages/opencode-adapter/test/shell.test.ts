import { mkdirSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Action, Step } from '@opencode-agy/engine';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Gate } from '../src/rules/gate.ts';
import { needsOf } from '../src/rules/needs.ts';
import { splitShell } from '../src/rules/shell.ts';
import { judgeByRules, type Rule } from '../src/v1/rules.ts';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'needs-')));
const project = join(root, 'project');
mkdirSync(join(project, 'secret'), { recursive: true });
symlinkSync(root, join(project, 'up'));
symlinkSync(join(project, 'secret'), join(project, 'alias'));
symlinkSync(join(root, 'not-yet'), join(project, 'dangling'));
const place = { hostVersion: 1, workdir: project, directory: project, worktree: project } as const;
const stepOf = (action: Action): Step => ({
  id: '1',
  name: 'run_command',
  action,
  input: {},
  status: 'running',
  asked: true,
});

const rules: Rule[] = [
  { permission: 'bash', pattern: 'git *', action: 'allow' },
  { permission: 'bash', pattern: 'shutdown *', action: 'deny' },
  { permission: 'edit', pattern: '*', action: 'allow' },
  { permission: 'edit', pattern: 'secret/*', action: 'deny' },
];

async function outcome(action: Action) {
  let asked = false;
  const asker = {
    judge: async (need) => judgeByRules(rules, need),
    async ask() {
      asked = true;
      return { type: 'rejected' } as const;
    },
  } satisfies ConstructorParameters<typeof Gate>[0]['asker'];
  const gate = new Gate({ ...place, permissions: 'opencode', planMode: false, asker, notice() {} });
  const { allow } = await gate.decide(stepOf(action), new AbortController().signal);
  return allow ? 'allow' : asked ? 'ask' : 'deny';
}

describe('with `git *` allowed, `shutdown *` denied and the rest on ask', () => {
  const table = {
    allow: [
      'git status',
      'git add src/a.ts && git commit -m "a && b; c | d"',
      "git commit -m '$(rm -rf x) `id`'",
      'git log; git diff\ngit status',
      'git log --format=$(git config format) 2>&1',
      'cd secret && git status > /dev/null',
      'git status # && rm -rf x',
      "git commit -F - <<'EOF'\n$(rm -rf x)\nEOF",
      '(git fetch || git pull) & git status',
    ],
    ask: [
      'git status && rm -rf x',
      'git status || rm x',
      'git status; rm x',
      'git status & rm x',
      'git log | sh',
      'git log |& sh',
      'git status\nrm -rf x',
      'git diff $(curl example.invalid)',
      'git diff "$(curl example.invalid)"',
      'git diff `rm x`',
      'git diff `git log \\`rm x\\``',
      'git diff <(rm x)',
      'git log > >(sh)',
      'git log > $(rm x)',
      'git diff ${a:-$(rm x)}',
      'git diff ${a[$(rm x)]}',
      'git diff $((1 + $(rm x)))',
      'git diff {a,$(rm x)}',
      'git apply <<EOF\n$(rm x)\nEOF',
      'git apply <<< "$(rm x)"',
      'GIT_PAGER=evil git log',
      'PATH=/tmp; git status',
      'a=($(rm x)); git status',
      'git() { rm x; }; git status',
      'if git diff; then rm x; fi',
      'for f in $(rm x); do git add $f; done',
      'for PATH in /tmp; do git status; done',
      'while git pull; do rm x; done',
      'case a in a) rm x;; esac',
      '{ git status; rm x; }',
      '! time rm x',
      "[[ 'a[$(rm x)]' -eq 1 ]] && git status",
      'gitx status',
      'cd .. && git status',
      'cd up && git status',
      'git log > up/../escaped',
      'cd $(rm x) && git status',
      'cd && git status',
      'git log > ../outside',
      'git log >& ../outside',
      'git log > $TARGET',
      '{ git log; } >> ~/.bashrc',
      'git status "unclosed',
      'git diff $(rm x',
      '# nothing at all',
    ],
    deny: ['git status && shutdown now', 'git diff $(shutdown)', 'rm x; shutdown -h', 'shutdown "unclosed'],
  };
  const rows = Object.entries(table).flatMap(([expected, commands]) =>
    commands.map((command) => [command, expected] as const),
  );
  test.each(rows)('%j: %s', async (command, expected) =>
    expect(await outcome({ kind: 'command', command })).toBe(expected),
  );

  test('a command that runs in a folder outside the project asks', async () => {
    expect(await outcome({ kind: 'command', command: 'git status', directory: root })).toBe('ask');
  });
});

test.each([
  ['a.txt', 'allow'],
  ['..a.txt', 'allow'],
  ['secret/key', 'deny'],
  ['alias/key', 'deny'],
  ['up/a.txt', 'ask'],
  ['dangling', 'ask'],
  ['../project-two/a.txt', 'ask'],
])('an edit of %s: %s', async (path, expected) =>
  expect(await outcome({ kind: 'edit', path: join(project, path) })).toBe(expected),
);

test('"always" covers the kind of command and no more', () => {
  expect(splitShell('git status -s | npm run test -- -u && ls -l; * x')?.always).toEqual([
    'git status *',
    'npm run test *',
    'ls *',
  ]);
});

test('no command ever gives the empty list of patterns that the hosts would allow', () => {
  const pieces = fc.constantFrom(
    'git',
    ' ',
    '\n',
    '"',
    "'",
    '`',
    '$(',
    ')',
    '&&',
    '|',
    '<<',
    '#',
    '\\',
    '{',
    '}',
    'a=',
    'cd',
  );
  const hasPatterns = (words: string[]) =>
    needsOf(stepOf({ kind: 'command', command: words.join('') }), place)
      .filter((need) => !need.denyOnly)
      .some((need) => need.patterns.length > 0);
  fc.assert(fc.property(fc.array(pieces, { maxLength: 12 }), hasPatterns), { seed: 4, numRuns: 1000 });
});
