import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { onTestFinished } from 'vitest';

/** `host.ts` as one file that any runtime can run. */
export async function bundleHost(): Promise<string> {
  const outfile = join(mkdtempSync(join(tmpdir(), 'host-')), 'host.cjs');
  const entryPoints = [fileURLToPath(new URL('host.ts', import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, platform: 'node' });
  return outfile;
}

export async function startHost(bundle: string, mode: 'usual' | 'no-bash', runtime = process.execPath) {
  const stateDir = mkdtempSync(join(tmpdir(), `it's "my" state `));
  const env = { HOME: stateDir, BUN_BE_BUN: '1' };
  const child = spawn(runtime, [bundle, stateDir, mode], { env, cwd: stateDir, stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async (): Promise<string> => (await lines.next()).value;
  const { added, client } = JSON.parse(await nextLine()) as { added: string; client: string };
  return { child, stateDir, added, client, nextLine };
}
