// Installs the workspace with Bun, fetched through npm, so that a machine needs only Node and npm.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const stamp = new URL('node_modules/.installed', root);
const lockHash = createHash('sha256')
  .update(readFileSync(new URL('bun.lock', root)))
  .digest('hex');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lockHash) {
  // Under `npm install -g` the inherited settings would send this install to the global folder.
  execSync('npm exec --yes --global=false --prefix=. -- bun@1.5.0 install --frozen-lockfile --ignore-scripts', {
    cwd: root,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  writeFileSync(stamp, lockHash);
}
