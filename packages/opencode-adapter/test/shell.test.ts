import type { Action } from '@opencode-agy/engine';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { needsOf } from '../src/rules/needs.ts';
import { splitShell } from '../src/rules/shell.ts';
import { openPolicy, project, root, run, stepOf } from './policy-rig.ts';

const outcome = (action: Action) =>
  openPolicy({ '*': 'ask', bash: { 'git *': 'allow', 'shutdown *': 'deny' } }).outcome(action);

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

describe('with everything allowed but `rm *`', () => {
  const { outcome } = openPolicy({ bash: { 'rm *': 'deny' } });

  test.each([
    ['echo "it\'s', 'ask'],
    ['echo a\nrm b\necho "it\'s', 'deny'],
    ['echo a && rm b; echo "open', 'deny'],
    ['if true; then rm b; fi\necho "open', 'deny'],
    ['cd secret', 'allow'],
  ])('%j: %s', async (command, expected) => expect(await outcome(run(command))).toBe(expected));

  test('a command with a path too deep to follow asks', async () => {
    expect(await outcome(run(`touch ${'a/'.repeat(300)}`))).toBe('ask');
  });

  test('a command of 8 MB asks, and its lines are still judged', async () => {
    const padding = 'echo a\n'.repeat(1_200_000);
    expect(await outcome(run(padding))).toBe('ask');
    expect(await outcome(run(`rm b\n${padding}`))).toBe('deny');
  });
});

test('a line with nothing but `cd` is denied where every command is', async () => {
  expect(await openPolicy({ bash: 'deny' }).outcome(run('cd secret'))).toBe('deny');
});

describe('in plan mode, with every command allowed', () => {
  const { outcome } = openPolicy({}, { planMode: true });

  test.each([
    'git log --oneline -n 5 --pretty=format:%h',
    'git --no-pager diff HEAD~1 -- src/*.ts',
    'git status -s && git show HEAD:a.txt | head -20',
    'git branch -a',
    'git log -SOption',
    `git -C ${project} status`,
    `cd ${project} && git log`,
    'ls -la *.txt',
    'cd secret; ls',
    'grep -rn "a > b; rm x" . 2>/dev/null | wc -l',
    "rg --pretty -g '*.ts' '$(x)' 2>&1",
    'cat a.txt\ntail -n 3 a.txt',
    "find . -name '*.ts' -not -path './node_modules/*' | sort -r | uniq -c",
    "sed -n '10,$p' a.txt",
  ])('%j runs', async (command) => expect(await outcome(run(command))).toBe('allow'));

  test.each([
    'rm a.txt',
    'npm test',
    './ls',
    'l? x',
    'ls; touch x',
    'ls | tee x',
    'ls | xargs rm',
    'ls & ls',
    'ls > x',
    'ls >> x',
    'ls 2> x',
    'ls >& x',
    'ls >/dev/null/../../tmp/x',
    '> x ls',
    'cat <> x',
    'cat <<EOF\n$(touch x)\nEOF',
    '{ ls; } > x',
    'ls() { touch x; }; ls',
    'ls $(touch x)',
    'ls "`touch x`"',
    'ls <(touch x)',
    'ls ${a:=b}',
    'ls *(e:touch:)',
    'ls "unclosed',
    'PATH=. ls',
    'env ls',
    'GIT_EXTERNAL_DIFF=x git diff',
    'git -c core.pager=x log',
    'git -C secret log',
    'git -C . -C secret log',
    'cd secret && git -C . log',
    'git -C . stash',
    'git grep --open-files x',
    'cd secret && git log',
    'cd up/.. && git log',
    'git log --output=x',
    'git log --outp x',
    'git log "--out"put=x',
    'git diff --ext-diff',
    'git grep -nOvim x',
    'git log *',
    'git branch new',
    'git branch -D old',
    'git tag v1',
    'git stash',
    'git checkout .',
    'find . -delete',
    'find . \\-delete',
    "find . $'-delete'",
    'find . -{delete,print}',
    'find . -dele?e',
    'find . -exec rm {} +',
    'find . -execdir rm {} +',
    'find . -fprintf x %p',
    'rg --pre ./x y',
    'sort -ro x a.txt',
    'sort --compress-program=x a.txt',
    'uniq a.txt x',
    'tree -o x',
    'sed -i s/a/b/ a.txt',
    "sed -n '1w x' a.txt",
    'sed -n 1p -i a.txt',
    'sed -n 1p a.txt -e wx',
  ])('%j asks', async (command) => expect(await outcome(run(command))).toBe('ask'));
});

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
    needsOf(stepOf({ kind: 'command', command: words.join('') }), {
      workdir: project,
      directory: project,
      worktree: project,
    }).every((need) => need.patterns.length > 0);
  fc.assert(fc.property(fc.array(pieces, { maxLength: 12 }), hasPatterns), { seed: 4, numRuns: 1000 });
});
