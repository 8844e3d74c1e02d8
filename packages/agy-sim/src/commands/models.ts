import { text } from 'node:stream/consumers';
import { writeCommandResult } from '../headless/events.ts';
import { currentAuth } from '../runtime/account.ts';
import { listModels } from '../runtime/catalog.ts';
import { scenario } from '../runtime/control.ts';
import { exit, refuse } from '../runtime/exit.ts';
import { flags } from '../runtime/launch.ts';
import { write, writeError } from '../runtime/output.ts';
import { pause } from '../runtime/timing.ts';

const STATUS = 'Fetching available models...';
const SIGNED_OUT = 'Error: Please sign in to view available models. Launch the CLI without arguments to sign in.';

export async function printModels(): Promise<never> {
  // agy hangs for as long as its input is an open pipe.
  if (!process.stdin.isTTY) await text(process.stdin);
  await pause('models');
  if (!currentAuth()) return refuse(SIGNED_OUT, 1);

  const format = scenario.modelsFormat ?? 'tsv';
  const models = listModels().map(({ id, label }) => ({ id, label }));
  const width = Math.max(...models.map(({ id }) => id.length)) + 2;
  const rows = models.map(({ id, label }) => `${id}\t${label}`);
  const lines = {
    tsv: rows,
    'status-line': [STATUS, ...rows],
    bare: models.map(({ id }) => id),
    columns: models.map(({ id, label }) => id.padEnd(width) + label),
    'signed-out': [SIGNED_OUT.replace('Error: ', '')],
  }[format];

  if (format !== 'status-line') writeError(STATUS);
  const response = lines.map((line) => `${line}\n`).join('');
  if (flags.has('output-format') && format !== 'signed-out') writeCommandResult('models', { models }, response);
  else write(response);
  return exit(scenario.modelsExitCode ?? 0, 'done');
}
