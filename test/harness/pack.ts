import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Packs what is built into `folder`. From a copy with no scripts, since `prepare` would build again under other tests. */
export function pack(folder: string): string {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as { files: string[] };
  const copy = join(folder, 'package');
  for (const name of manifest.files.filter((file) => existsSync(join(root, file))))
    cpSync(join(root, name), join(copy, name), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: undefined }));
  return join(folder, execFileSync('npm', ['pack', '--silent', copy], { cwd: folder, encoding: 'utf8' }).trim());
}
