#!/usr/bin/env node
import { exitCodes } from './errors/exit-codes.ts';
import { createProgram } from './program.ts';

process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => {
  // `opencode-agy models | head -1` closes the pipe early.
  if (code === 'EPIPE') process.exit();
  console.error(`The output could not be written (${code}).`);
  process.exit(exitCodes.failed);
});

try {
  await createProgram().parseAsync();
} catch (error) {
  // Imported late, because it brings the engine with it, which `--help` does not need.
  const { exitCodeOf, messageOf } = await import('./errors/errors.ts');
  process.exitCode = exitCodeOf(error);
  if (process.exitCode !== exitCodes.cancelled) console.error(messageOf(error));
}
