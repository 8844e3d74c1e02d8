import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Bundles a program once, so that its many processes do not each compile it. */
export async function bundle(source: URL): Promise<string> {
  const outfile = join(mkdtempSync(join(tmpdir(), 'program-')), 'program.mjs');
  await build({ entryPoints: [fileURLToPath(source)], outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}
