import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { skippedHooks } from '../src/plugin/other-plugins.ts';

afterEach(() => void vi.unstubAllEnvs());

/** A plugin where a host keeps the packages that it has installed. */
function install(folder: string, name: string, source: string): void {
  const cache = mkdtempSync(join(tmpdir(), 'cache-'));
  vi.stubEnv('XDG_CACHE_HOME', cache);
  const root = join(cache, 'opencode', folder);
  mkdirSync(join(root, 'node_modules', name, 'dist'), { recursive: true });
  writeFileSync(join(root, 'package.json'), JSON.stringify({ dependencies: { [name]: '1.0.0' } }));
  writeFileSync(join(root, 'node_modules', name, 'dist', 'hooks.js'), source);
}

test('a plugin from npm is named with only the hook that it has, on OpenCode 1', async () => {
  install('packages/@acme/env@latest', '@acme/env', 'export default () => ({ "shell.env"() {} })');
  expect(await skippedHooks(1, ['@acme/env'])).toEqual([expect.stringMatching(/^The plugin @acme\/env sets no/)]);
});

test('a plugin with neither hook gets no notice, on OpenCode 2', async () => {
  install('npm/quiet@1.0.0/2', 'quiet', 'session.hook("context", () => {})');
  expect(await skippedHooks(2, ['quiet@1.0.0'])).toEqual([]);
});

test('a plugin that cannot be read is taken to have both', async () => {
  expect(await skippedHooks(2, ['nowhere'])).toEqual([expect.stringMatching(/cannot block.*sets no variables/)]);
});
