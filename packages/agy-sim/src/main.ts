#!/usr/bin/env node
import { serveAcp } from './acp/serve-acp.ts';
import { printModels } from './commands/models.ts';
import type { StartMode } from './records.ts';
import { record } from './runtime/control.ts';
import { exit, onSignal, refuse, shutDown } from './runtime/exit.ts';
import { flags } from './runtime/launch.ts';
import { write } from './runtime/output.ts';
import { playStartFault } from './runtime/start-faults.ts';
import { pause } from './runtime/timing.ts';
import { since, version } from './runtime/version.ts';

const mode: StartMode = flags.has('version') ? 'version' : ((flags.subcommand ?? 'headless') as StartMode);
record({ type: 'start', mode, argv: process.argv.slice(2), cwd: process.cwd(), env: process.env });
onSignal((signal) => shutDown(1, signal));
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
if (flags.error) await refuse(flags.error, 2);
if (mode === 'acp' && !since('1.4.12')) await refuse('Usage of agy:', 2);
const failure = await playStartFault(mode);
if (failure && 'message' in failure) await refuse(`error: ${failure.message}`, failure.code);
await pause('start');
if (mode === 'acp') await serveAcp();
if (mode === 'models') await printModels();
if (mode === 'version') write(`${version()}\n`);
await exit(0, 'done');
