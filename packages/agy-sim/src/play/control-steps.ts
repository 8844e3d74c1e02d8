import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { passGate, record } from '../runtime/control.ts';
import { exit } from '../runtime/exit.ts';
import { log } from '../runtime/launch.ts';
import { flush, write, writeBytewise, writeError } from '../runtime/output.ts';
import { hang } from '../runtime/timing.ts';
import type { ControlStep, Step, StepWith } from '../script/steps.ts';

const KEYS = ['mark', 'gate', 'hang', 'wait', 'crash', 'raw', 'stderr', 'log'];

export function isControlStep(step: Step): step is ControlStep {
  return KEYS.some((key) => key in step);
}

export async function playControl(step: ControlStep, conversationId: string, signal: AbortSignal): Promise<void> {
  if ('gate' in step) await passGate(step.gate, signal);
  else if ('hang' in step) await hang(signal);
  else if ('wait' in step) await sleep(step.wait, undefined, { signal });
  else if ('stderr' in step) writeError(step.stderr);
  else if ('log' in step) log(step.log);
  else if ('raw' in step) await writeRaw(step);
  else if ('crash' in step) await crash(step.crash, step.holdPipeMs);
  else {
    // Whoever waits for the mark may rely on everything before it being in the pipe.
    await flush();
    record({ type: 'mark', name: step.mark, conversationId });
  }
}

async function writeRaw({ raw, repeat = 1, newline = true, bytewise }: StepWith<'raw'>): Promise<void> {
  const end = newline ? '\n' : '';
  if (bytewise) return writeBytewise(raw.repeat(repeat) + end);
  const perBatch = Math.ceil(2 ** 20 / (raw.length || 1));
  for (let left = repeat; left > 0; left -= perBatch) {
    if (!write(raw.repeat(Math.min(left, perBatch)))) await flush();
  }
  write(end);
}

function crash(code: number, holdPipeMs?: number): Promise<never> {
  if (holdPipeMs) {
    spawn(process.execPath, ['-e', `setTimeout(() => {}, ${holdPipeMs})`], { stdio: ['ignore', 'inherit', 'inherit'] });
  }
  return exit(code, 'crash');
}
