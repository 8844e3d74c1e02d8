import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeFiles } from './harness/sandbox-files.ts';

const script = fileURLToPath(new URL('../scripts/lint-imports.mjs', import.meta.url));
const root = realpathSync(mkdtempSync(join(tmpdir(), 'lint-imports-')));
const typeFrom = (path: string): string => `import type { T } from '${path}';\nexport type U = T;\n`;
const leaf = 'export type T = 1;\n';

/** Each fault is planted in one workspace, so that the linter starts only once. */
const planted: Record<string, Record<string, string>> = {
  'two folders': { 'cli/src/a/x.ts': typeFrom('../b/t.ts'), 'cli/src/b/x.ts': typeFrom('../a/t.ts') },
  'a folder and its parent': { 'cli/src/c/x.ts': typeFrom('./d/t.ts'), 'cli/src/c/d/x.ts': typeFrom('../t.ts') },
  'a folder and the root': { 'cli/src/x.ts': "export * from './e/t.ts';", 'cli/src/e/x.ts': typeFrom('../t.ts') },
  'three folders, one by a lazy import': {
    'cli/src/f/x.ts': typeFrom('../g/t.ts'),
    'cli/src/g/x.ts': typeFrom('../h/t.ts'),
    'cli/src/h/x.ts': "export const load = () => import('../f/t.ts');",
  },
  'a package above': { 'engine/src/up.ts': typeFrom('@opencode-agy/chat') },
  "another package's file": { 'cli/src/deep.ts': typeFrom('../../engine/src/t.ts') },
  'the AI SDK in chat': { 'chat/src/sdk.ts': typeFrom('@ai-sdk/provider') },
  'the simulator': { 'cli/src/sim.ts': typeFrom('@opencode-agy/agy-sim') },
};
const allowed = { 'cli/src/i/x.ts': typeFrom('./j/t.ts'), 'cli/src/i/j/x.ts': typeFrom('@opencode-agy/engine') };

let result: { code: number | null; stderr: string };

beforeAll(async () => {
  const packages = join(root, 'packages');
  mkdirSync(join(root, 'node_modules', '@opencode-agy'), { recursive: true });
  for (const name of ['chat', 'engine', 'agy-sim']) {
    writeFiles(join(packages, name), { 'package.json': '{ "exports": "./src/t.ts" }', 'src/t.ts': leaf });
    symlinkSync(join(packages, name), join(root, 'node_modules', '@opencode-agy', name), 'junction');
  }
  for (const [path, text] of [...Object.values(planted), allowed].flatMap(Object.entries))
    writeFiles(packages, { [path]: text, [path.replace(/\w+\.ts$/, 't.ts')]: leaf });
  result = await new Promise((done) => {
    const child = execFile(process.execPath, [script], { cwd: root }, (_, __, stderr) =>
      done({ code: child.exitCode, stderr }),
    );
  });
});

afterAll(() => rmSync(root, { recursive: true, force: true }));

test('fails', () => expect(result.code).toBe(1));

test.each(Object.entries(planted))('names the imports of %s', (_, files) => {
  for (const path of Object.keys(files)) expect(result.stderr).toContain(`packages/${path} ->`);
});

test('lets imports that run one way pass', () => expect(result.stderr).not.toContain('cli/src/i/'));
