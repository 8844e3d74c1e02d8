import { existsSync, readFileSync } from 'node:fs';
import type { Turn } from '../core/turn.ts';
import type { Ending } from '../core/view.ts';
import { exit } from '../runtime/exit.ts';
import { write } from '../runtime/output.ts';
import { hang } from '../runtime/timing.ts';
import type { ReplayStep } from '../script/steps.ts';
import { failStart } from './events.ts';

/** Writes one turn of a recording under our conversation id, and the stderr that lies beside it. */
export async function replayTurn(turn: Turn, step: ReplayStep): Promise<Ending> {
  const lines = step.replay.endsWith('.stderr') ? [] : readTurns(step.replay)[step.turn ?? 0];
  if (!lines) throw new Error(`${step.replay} has no turn ${step.turn ?? 0} to replay`);
  replayStderr(step.replay);
  for (const line of lines) {
    if (line.includes('"error":"interrupted"')) await hang(turn.signal).catch(() => undefined);
    write(`${line.replace(/"conversation_id":"[^"]*"/, `"conversation_id":"${turn.session.conversation.id}"`)}\n`);
  }
  if (step.exit !== undefined) await exit(step.exit, 'replay');
  return { type: 'replayed', response: {} };
}

/** Plays a recording in place of the whole run. A `.txt` file holds only the message of a failed start. */
export function replayStart(path: string, code: number): Promise<never> {
  const text = readFileSync(path, 'utf8');
  if (path.endsWith('.txt')) return failStart(text.trim(), code);
  replayStderr(path);
  if (!path.endsWith('.stderr')) write(text);
  return exit(code, 'replay');
}

function replayStderr(path: string): void {
  const sibling = path.replace(/\.\w+$/, '.stderr');
  if (existsSync(sibling)) process.stderr.write(readFileSync(sibling));
}

function readTurns(path: string): string[][] {
  const text = readFileSync(path, 'utf8').trim();
  if (path.endsWith('.json')) return [[`{"event":"result","result":${text}}`]];
  const turns: string[][] = [[]];
  for (const line of text.split('\n')) {
    const { event } = JSON.parse(line);
    if (event !== 'init') turns.at(-1)?.push(line);
    if (event === 'result') turns.push([]);
  }
  return turns.filter((lines) => lines.length);
}
