#!/usr/bin/env node
import { serveAcp } from './acp/serve-acp.ts';
import { helpText } from './commands/help.ts';
import { chat } from './commands/interactive.ts';
import { logIn } from './commands/login.ts';
import { printModels } from './commands/models.ts';
import { printUsage } from './commands/usage.ts';
import { failStart } from './headless/events.ts';
import { replayStart } from './headless/replay.ts';
import { runHeadless } from './headless/run-headless.ts';
import { onFolderRemoved, record } from './runtime/control.ts';
import { exit, onSignal, refuse, shutDown } from './runtime/exit.ts';
import { flags } from './runtime/launch.ts';
import { write } from './runtime/output.ts';
import { playStartFault } from './runtime/start-faults.ts';
import { pause } from './runtime/timing.ts';
import { since, version } from './runtime/version.ts';
import type { StartMode } from './script/scenario.ts';

const RUN: Record<StartMode, () => Promise<never>> = {
  acp: serveAcp,
  headless: runHeadless,
  interactive: chat,
  login: logIn,
  models: printModels,
  usage: printUsage,
  help: () => refuse(helpText(flags.subcommand), 0),
  version() {
    write(`${version()}\n`);
    return exit(0, 'done');
  },
};

async function main(): Promise<never> {
  const mode = chooseMode();
  // A client that has gone is noticed by the end of input.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  onSignal(() => refuse('error: context canceled', 1));
  onFolderRemoved(() => shutDown(1, 'folder removed'));
  record({ type: 'start', mode, argv: process.argv.slice(2), cwd: process.cwd(), env: process.env });

  if (flags.error) return refuse(flags.error, 2);
  if (flags.subcommand === 'acp' && !since('1.4.12')) return refuse(helpText(), mode === 'help' ? 0 : 2);
  const failure = await playStartFault(mode);
  if (failure && 'replay' in failure) return replayStart(failure.replay, failure.code);
  if (failure) return failStart(failure.message, failure.code);
  await pause('start');
  return RUN[mode]();
}

function chooseMode(): StartMode {
  if (flags.has('help') || flags.subcommand === 'help') return 'help';
  if (flags.has('version')) return 'version';
  if (flags.subcommand === 'acp') return flags.has('login') ? 'login' : 'acp';
  if (flags.subcommand === 'models') return 'models';
  if (flags.get('print') === '/usage' && !flags.has('disable-slash-commands') && since('1.1.11')) return 'usage';
  if (flags.error || ['print', 'input-format', 'output-format'].some(flags.has)) return 'headless';
  return process.stdin.isTTY || flags.has('conversation') ? 'interactive' : 'headless';
}

void main();
