// No test may see the developer's own agy, state or OpenCode config.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'agy-test-')));
for (const name of Object.keys(process.env)) {
  if (/^(XDG_|AGY_(?!SHARED)|OPENCODE_|GEMINI_)/.test(name)) delete process.env[name];
}
// No test uses TLS, and loading certificates doubles the start of every simulator.
delete process.env.NODE_EXTRA_CA_CERTS;
process.env.HOME = home;
process.env.TMPDIR = home;
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
