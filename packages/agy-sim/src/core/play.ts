import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { passGate, record, scenario } from '../runtime/control.ts';
import { exit } from '../runtime/exit.ts';
import { log } from '../runtime/launch.ts';
import { flush, write, writeBytewise, writeError } from '../runtime/output.ts';
import { hang } from '../runtime/timing.ts';
import type { Step, ToolStep } from '../steps.ts';
import { describeFailure } from './failure.ts';
import { failFromNowOn } from './hear.ts';
import { contextTokens } from './session.ts';
import type { Turn } from './turn.ts';
import { useTools } from './use-tools.ts';
import type { Ending } from './view.ts';

const TOOL_KEYS = ['read', 'write', 'edit', 'run', 'fetch', 'tool', 'mcp', 'ask', 'subagent'];
const END_TURN: Ending = { type: 'stopped', reason: 'end_turn' };

/** Plays a whole turn, with the messages that steer it. */
export async function playTurn(turn: Turn, steps: Step[]): Promise<Ending> {
  let ending: Ending;
  try {
    if (contextTokens(turn.session) > (scenario.compactAt ?? Infinity)) turn.compact();
    ending = (await play(turn, steps)) ?? END_TURN;
    while (ending.type === 'stopped' && turn.steering.length) {
      if (turn.inCall) turn.endCall();
      if (turn.spoke) turn.separator = '\n\n';
      ending = (await play(turn, turn.steering.shift()?.() ?? [])) ?? END_TURN;
    }
  } catch (error) {
    if (!turn.signal.aborted) throw error;
    ending = { type: 'cancelled' };
  }

  if (ending.type === 'failed') {
    turn.session.conversation.state.lastError = describeFailure(ending.text).text;
    turn.systemStep('error_message', ending.text);
  }
  // ACP counts a model call that was cancelled; headless agy leaves it open.
  const counts = ending.type === 'stopped' || (ending.type === 'cancelled' && turn.session.protocol === 'acp');
  if (counts && (turn.inCall || !turn.usage)) turn.endCall();
  return ending;
}

/** Plays what goes on after a turn has been answered. */
export async function playLater(turn: Turn, steps: Step[]): Promise<void> {
  try {
    await flush();
    await play(turn, steps);
    if (turn.inCall) turn.endCall();
  } catch (error) {
    if (!turn.signal.aborted) throw error;
  }
}

/** Returns the ending, if one of the steps ends the turn. */
async function play(turn: Turn, steps: Step[]): Promise<Ending | undefined> {
  for (const step of steps) {
    turn.signal.throwIfAborted();
    const ending = await playStep(turn, step);
    if (ending) return ending;
  }
  return undefined;
}

async function playStep(turn: Turn, step: Step): Promise<Ending | undefined> {
  const { conversation } = turn.session;
  if (isToolStep(step)) return playTools(turn, [step]);
  if ('parallel' in step) return playTools(turn, step.parallel);
  if ('if' in step) return play(turn, turn.results.at(-1)?.includes(step.if) ? step.steps : (step.else ?? []));
  if ('steps' in step) return playLoop(turn, step);
  if ('stop' in step) return { type: 'stopped', reason: step.stop };
  if ('fail' in step) {
    if (step.sticky) failFromNowOn(step);
    return { type: 'failed', text: step.fail, split: step.split, bare: step.bare };
  }

  if ('say' in step) await turn.stream('text', [step.say].flat(), step.repeat);
  else if ('think' in step) await turn.stream('thinking', [step.think].flat());
  else if ('sayResult' in step)
    await turn.stream('text', [turn.results.slice(step.sayResult === 'all' ? 0 : -1).join('\n')]);
  else if ('sayHistory' in step) await turn.stream('text', [conversation.userMessages.slice(0, -1).join('\n')]);
  else if ('context' in step) turn.setContext(step.context);
  else if ('usage' in step) turn.pinned = step.usage;
  else if ('later' in step) turn.later.push(...step.later);
  else if ('gate' in step) await passGate(step.gate, turn.signal);
  else if ('hang' in step) await hang(turn.signal);
  else if ('wait' in step) await sleep(step.wait, undefined, { signal: turn.signal });
  else if ('stderr' in step) writeError(step.stderr);
  else if ('log' in step) log(step.log);
  else if ('raw' in step) await writeRaw(step);
  else if ('crash' in step) await crash(step.crash, step.holdPipeMs);
  else if ('mark' in step) {
    // Whoever waits for the mark may rely on everything before it being in the pipe.
    await flush();
    record({ type: 'mark', name: step.mark, conversationId: conversation.id });
  } else return turn.view.special(step, turn);
  return undefined;
}

async function playTools(turn: Turn, steps: ToolStep[]): Promise<Ending | undefined> {
  const ending = await useTools(turn, steps, (during) => play(turn, during));
  // The next model call sees a steering message, and answers that instead of going on.
  return ending ?? (turn.steering.length ? END_TURN : undefined);
}

async function playLoop(
  turn: Turn,
  loop: Exclude<Extract<Step, { steps: Step[] }>, { if: string }>,
): Promise<Ending | undefined> {
  for (let round = 0; 'repeat' in loop ? round < loop.repeat : turn.results.at(-1)?.includes(loop.while); round++) {
    const ending = await play(turn, loop.steps);
    if (ending) return ending;
    // Lets a cancel in, even when no step of the loop waits.
    if (round % 100 === 99) await flush();
  }
  return undefined;
}

async function writeRaw({ raw, repeat = 1, newline = true, bytewise }: Extract<Step, { raw: string }>): Promise<void> {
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

function isToolStep(step: Step): step is ToolStep {
  return TOOL_KEYS.some((key) => key in step);
}
