// No test may see the developer's own agy, state or OpenCode config.
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { removeFolder } from './remove-folder.ts';
import { homePrefix } from './remove-homes.ts';

const temporary = tmpdir();
const home = realpathSync(mkdtempSync(join(temporary, homePrefix(process.ppid))));
for (const name of Object.keys(process.env)) {
  if (/^(XDG_|AGY_(?!SHARED)|OPENCODE_|GEMINI_)/.test(name)) delete process.env[name];
}
// No test uses TLS, and loading certificates doubles the start of every simulator.
delete process.env.NODE_EXTRA_CA_CERTS;
process.env.HOME = home;
// agy does not ask about files under TMPDIR, so a project that it works on belongs under HOME.
process.env.TMPDIR = join(home, 'tmp');
mkdirSync(process.env.TMPDIR);
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

afterAll(() => {
  process.env.TMPDIR = temporary;
  return removeFolder(home);
});
