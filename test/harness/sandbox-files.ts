import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type Files = Record<string, string | Uint8Array>;

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** The hosts know a project by its first commit, and undo needs git. */
export function createProject(folder: string, files: Files, env: Record<string, string>): void {
  writeFiles(folder, { 'README.md': '# Sample\n', ...files });
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) {
    execFileSync('git', [...identity, ...args], { cwd: folder, env, stdio: 'pipe' });
  }
}
