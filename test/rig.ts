import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSim, type Scenario, type Sim, type Step } from '@opencode-agy/agy-sim';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { createSandbox, type Host, type Sandbox, type SandboxOptions, type Server } from './harness/index.ts';
import { removeFolder } from './remove-folder.ts';

export const flash = 'agy/gemini-3.8-flash';
const unlimited = { maxPerWindow: 1000, minIntervalMs: 0, jitterMs: 0 };

/** A real host with the plugin, on the simulator. */
export async function openRig(
  host: Host,
  { scenario, options, ...rest }: SandboxOptions & { scenario?: Scenario } = {},
) {
  const sim = createSim(scenario);
  const limits = { interactive: unlimited, automated: unlimited };
  // A host that lives for seconds spends a tenth of its CPU time on optimising code, and never gains it back.
  const env = { BUN_JSC_useFTLJIT: '0', ...rest.env };
  const box = await createSandbox(host, { ...rest, env, options: { binary: sim.binary, limits, ...options } });
  const close = async () => {
    await box.close();
    await removeFolder(sim.dir);
  };
  return { sim, box, close };
}

/** One server for all the tests of a suite. */
export function useServer(host: Host, setup: () => Parameters<typeof openRig>[1] = () => ({})) {
  let close: () => Promise<void>;
  const rig = {
    sim: undefined as unknown as Sim,
    box: undefined as unknown as Sandbox,
    server: undefined as unknown as Server,
    /** What agy does when it hears `when`, which is returned for sending. */
    on(when: string, ...steps: Step[]) {
      rig.sim.script({ rules: [{ when, steps }] });
      return when;
    },
    /** A new chat, and the prompts that agy has had since it began. */
    async chat(options: Parameters<Server['newChat']>[0] = {}) {
      const before = rig.sim.prompts().length;
      const chat = await rig.server.newChat({ model: flash, ...options });
      return { chat, heard: () => rig.sim.prompts().slice(before) };
    },
    file(path: string) {
      const full = join(rig.box.project, path);
      return existsSync(full) ? readFileSync(full, 'utf8') : undefined;
    },
  };
  beforeAll(async () => {
    const opened = await openRig(host, setup());
    close = opened.close;
    Object.assign(rig, { sim: opened.sim, box: opened.box, server: await opened.box.serve() });
  });
  afterAll(() => close());
  return rig;
}

/** An error's text without the invisible marks that keep a host from retrying it. */
export const readable = (text = '') => text.replaceAll('\u2060', '');

export const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

/** A rig that lasts for one test. */
export async function rigFor(...args: Parameters<typeof openRig>) {
  const rig = await openRig(...args);
  onTestFinished(rig.close);
  return rig;
}
