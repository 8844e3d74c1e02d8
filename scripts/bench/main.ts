// `npm run bench [-- section…]`. agy is the simulator throughout.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { gateway } from './gateway.ts';
import { growth } from './growth.ts';
import { cli, run, screen, start } from './hosts.ts';
import { chats, streams, turns } from './overhead.ts';
import { conversations, parts } from './parts.ts';
import { relay } from './relay.ts';
import { print, timed } from './report.ts';
import { steps } from './steps.ts';
import { waits } from './waits.ts';

const sections: Record<string, () => Promise<void>> = {
  waits,
  turns,
  chats,
  streams,
  steps,
  relay,
  gateway,
  parts,
  growth,
  conversations,
  cli,
  start,
  run,
  screen,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sections);
const unknown = chosen.find((name) => !(name in sections));
if (unknown)
  throw new Error(`There is no section "${unknown}". The sections are: ${Object.keys(sections).join(', ')}.`);

// The simulator writes where agy does, which must not be the user's own folder.
const home = realpathSync(mkdtempSync(join(tmpdir(), 'agy-bench-')));
for (const name of Object.keys(process.env)) if (name.startsWith('XDG_')) delete process.env[name];
// Loading certificates would slow the start of every process alike, and nothing here uses TLS.
delete process.env.NODE_EXTRA_CA_CERTS;
Object.assign(process.env, { HOME: home, USERPROFILE: home, TMPDIR: home });

print(
  `Node ${process.versions.node}, ${process.platform}, ${availableParallelism()} × ${cpus()[0]?.model}. agy is simulated.`,
);
// The rival logs a line for each process that it starts.
console.log = () => {};
try {
  for (const name of chosen) {
    const ms = await timed(() => sections[name]?.().catch(noteFailure));
    // On stderr, so that stdout holds only what goes into the manual.
    process.stderr.write(`\nThe section "${name}" took ${Math.round(ms / 1000)} s.\n`);
  }
} finally {
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}

/** The other sections still run. */
function noteFailure(error: unknown): void {
  console.error(error);
  process.exitCode = 1;
}
