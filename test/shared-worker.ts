// One worker runs many files, which saves loading vitest and the libraries for each. So each file leaves it as it was.
import { afterAll, vi } from 'vitest';

const environment = { ...process.env };

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, environment);
  for (const key of Object.getOwnPropertySymbols(globalThis)) {
    if (key.description?.startsWith('opencode-agy')) Reflect.deleteProperty(globalThis, key);
  }
});

// Our own modules are evaluated again, so none keeps its state.
vi.resetModules();
