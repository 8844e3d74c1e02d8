import assert from 'node:assert/strict';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Action, Step } from '@opencode-agy/engine';
import { PrivateFolder } from '../../packages/engine/src/channel/private-folder.ts';
import { touchesFolder } from '../../packages/engine/src/hook/touches-folder.ts';
import { needsOf } from '../../packages/opencode-adapter/src/rules/needs.ts';
import { planModeEffect } from '../../packages/opencode-adapter/src/rules/plan-mode.ts';
import { matches } from '../../packages/opencode-adapter/src/rules/wildcard.ts';
import { write } from './user.ts';

const stepOf = (action: Action) => ({ action, input: {}, directory: process.cwd() }) as Step;
const command = (line: string) => stepOf({ kind: 'command', command: line });

function place(hostVersion: 1 | 2 = 1) {
  const directory = process.cwd();
  return { hostVersion, directory, worktree: directory, workdir: directory };
}

const outside = (step: Step) =>
  needsOf(step, place()).find(({ permission, neverAsks }) => permission === 'external_directory' && !neverAsks);

export const ruleChecks = {
  'a rule for a file holds for every spelling of its path'() {
    write('Secret/key.pem', '');
    const file = resolve('Secret', 'key.pem');
    const spellings = [
      file,
      file.toUpperCase(),
      file.toLowerCase().replaceAll('\\', '/'),
      `\\\\?\\${file}`,
      `${file}. `,
      `${file}::$DATA`,
      resolve('secret.', 'new.pem'),
    ];
    for (const path of spellings) {
      const step = stepOf({ kind: 'edit', path });
      assert.equal(outside(step), undefined, path);
      for (const version of [1, 2] as const) {
        const names = needsOf(step, place(version))[0]?.patterns ?? [];
        assert.ok(
          names.some((name) => matches('secret/*.pem', name)),
          `${path}: ${names}`,
        );
      }
    }
  },

  'a path outside the project is seen, in a step and in a command'() {
    assert.deepEqual(outside(stepOf({ kind: 'read', path: 'Q:\\my data\\a.txt' }))?.patterns, ['Q:/my data/*']);
    for (const line of [
      'cat "C:\\my data\\a.txt"',
      "Remove-Item -Force 'C:\\my data\\a.txt'",
      'DEL "\\my data\\a.txt"',
      'git status; echo x > "..\\..\\..\\my data\\a.txt"',
    ])
      assert.deepEqual(outside(command(line))?.patterns, ['C:/my data/*'], line);
    assert.equal(outside(command('Get-Content .\\src\\a.txt')), undefined);
  },

  'a command is split where all shells agree, and else asks'() {
    const split = {
      'git status && npm test 2>&1': ['git status', 'npm test 2>&1'],
      '.\\build.cmd --out=dist\\x | more\r\ndir': ['.\\build.cmd --out=dist\\x', 'more', 'dir'],
      'git commit -m "fix(é): it\'s a, b; c"': ['git commit -m "fix(é): it\'s a, b; c"'],
      'echo a\\; rm b': ['echo a\\', 'rm b'],
    };
    for (const [line, patterns] of Object.entries(split)) {
      const [need] = needsOf(command(line), place());
      assert.deepEqual(need?.patterns, patterns);
      assert.equal(need?.alwaysAsks, undefined, line);
    }
    const unclear = String.raw`
      echo $(rm x)
      echo (rm x)
      echo %COMSPEC%
      echo a ^& rm x
      echo 'a & rm x'
      npm test "a&calc"
      echo "a\"; rm x; "b"
      echo “a”
      echo @args
      echo a # ; rm x
      & .\x.ps1
      ls | ForEach-Object { rm x }
      rm a,C:\x
      rm "a"C:\x
      rm -Path:C:\x
      cat Env:SECRET
      cat D:file
      cd..
      D:`;
    for (const line of [...unclear.trim().split(/\n +/), 'echo a\rrm x', 'echo a`; b'])
      assert.equal(needsOf(command(line), place())[0]?.alwaysAsks, true, line);
    const guessed = needsOf(command('ls | % { Remove-Item $_ }'), place())[0]?.patterns ?? [];
    assert.ok(guessed.some((text) => matches('remove-item *', text)));
  },

  'plan mode lets PowerShell look, and asks about the rest'() {
    for (const line of ['Get-ChildItem -Recurse src\\lib', 'type a.txt | Select-String x', 'git log -3'])
      assert.equal(planModeEffect(command(line), place()), 'allow', line);
    for (const line of ['Set-Content a b', 'sort /O a b', 'c\\at a', 'cd \\.; git status', 'echo a > b'])
      assert.equal(planModeEffect(command(line), place()), 'ask', line);
  },

  "a command that names the hook's folder is noticed in any letter case"() {
    const folder = new PrivateFolder(join(homedir(), 'state'));
    for (const line of [`rm "${folder.root.toUpperCase()}"`, 'rm $env:USERPROFILE\\State\\Channel'])
      assert.equal(touchesFolder(folder, command(line)), true, line);
    assert.equal(touchesFolder(folder, command('rm src\\channel')), false);
  },
};
