import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createSim, type Sim } from '@opencode-agy/agy-sim';
import type { AgyOptions } from '@opencode-agy/chat';
import { onTestFinished } from 'vitest';
import { createAgyProvider } from '../../src/entries/index.ts';
import type { AgyProvider } from '../../src/public.d.ts';

/**
 * What commit 1add27b wrote while it ran chats on the simulator, with `{root}` for its folder. `state/` is its state
 * folder and `gemini/` is agy's. A name that ends in a slash is an empty folder.
 */
export const released: { writtenAt: number; files: Record<string, string> } = JSON.parse(
  readFileSync(new URL('files.json', import.meta.url), 'utf8'),
);

/** The `data` of one of its state files. */
export const stored = (name: string) => JSON.parse(released.files[`state/${name}`] ?? '').data;

/** Puts the files back with the modes that they had, and returns the folder that holds `state` and `project`. */
export function unpack(): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'released-')));
  mkdirSync(join(root, 'project'));
  for (const [name, text] of Object.entries(released.files)) {
    const path = name.startsWith('gemini/') ? join(homedir(), `.${name}`) : join(root, name);
    mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (!name.endsWith('/')) writeFileSync(path, text.replaceAll('{root}', root), { mode: 0o600 });
  }
  return root;
}

export function providerOn(root: string, options: AgyOptions = {}): { provider: AgyProvider; sim: Sim } {
  const sim = createSim({ plan: 'personal' });
  const place = { directory: join(root, 'project'), stateDir: join(root, 'state') };
  const provider = createAgyProvider({ binary: sim.binary, automation: true, ...place, ...options });
  onTestFinished(() => provider.close());
  return { provider, sim };
}
