import { artifactsDir } from '../core/transcript.ts';
import type { Turn } from '../core/turn.ts';
import { END_TURN } from '../core/view.ts';
import { flush } from '../runtime/output.ts';
import type { Step, StepWith, ToolStep } from '../script/steps.ts';
import { prepareTool } from '../tools/prepare-tool.ts';
import type { PlayTurn } from '../tools/subagent-tool.ts';
import { type Halt, useTool } from '../tools/use-tool.ts';
import { isControlStep, playControl } from './control-steps.ts';
import { failFromNowOn } from './hear.ts';

const TOOL_KEYS = 'read write edit artifact checklist run search schedule tool mcp ask subagent'.split(' ');

type Loop = Extract<Step, { repeat: number; steps: Step[] } | { while: string }>;

/** When the model stops to wait for a job, the steps that are left become that job's. `playTurn` is for subagents. */
export async function playSteps(turn: Turn, steps: Step[], playTurn: PlayTurn): Promise<Halt | undefined> {
  for (const [index, step] of steps.entries()) {
    turn.signal.throwIfAborted();
    const halt = await playStep(turn, step, playTurn);
    if (halt?.type === 'waiting') halt.job.steps.push(...steps.slice(index + 1));
    if (halt) return halt;
  }
  return undefined;
}

async function playStep(turn: Turn, step: Step, playTurn: PlayTurn): Promise<Halt | undefined> {
  const { conversation } = turn.session;
  if (isToolStep(step)) return playTools(turn, { parallel: [step] }, playTurn);
  if ('parallel' in step) return playTools(turn, step, playTurn);
  if ('if' in step) return playSteps(turn, lastResultHas(turn, step.if) ? step.steps : (step.else ?? []), playTurn);
  if ('steps' in step) return playLoop(turn, step, playTurn);
  if ('stop' in step) return { type: 'stopped', reason: step.stop };
  if ('fail' in step) {
    if (step.sticky) failFromNowOn(step);
    return { type: 'failed', text: step.fail, split: step.split, bare: step.bare };
  }

  if ('say' in step) {
    const chunks = [step.say].flat().map((chunk) => chunk.replaceAll('{{artifacts}}', artifactsDir(conversation.id)));
    await turn.stream('text', chunks, step.repeat);
  } else if ('think' in step) await turn.stream('thinking', [step.think].flat());
  else if ('sayResult' in step)
    await turn.stream('text', [turn.results.slice(step.sayResult === 'all' ? 0 : -1).join('\n')]);
  else if ('sayHistory' in step) await turn.stream('text', [conversation.userMessages.slice(0, -1).join('\n')]);
  else if ('context' in step) turn.setContext(step.context);
  else if ('usage' in step) turn.pinned = step.usage;
  else if ('later' in step) playLater(turn, step.later);
  else if (isControlStep(step)) await playControl(step, conversation.id, turn.signal);
  else return turn.view.special(step, turn);
  return undefined;
}

/** Ends the model call with these tool calls. agy runs them one after another. */
async function playTools(turn: Turn, step: StepWith<'parallel'>, playTurn: PlayTurn): Promise<Halt | undefined> {
  await turn.openCall();
  const calls = step.parallel.map((options) => ({ options, tool: prepareTool(turn, options, playTurn) }));
  turn.endCall(calls.map(({ tool }) => tool));
  const use = ({ options, tool }: (typeof calls)[number]): Promise<Halt | undefined> =>
    useTool(turn, tool, options, () => playSteps(turn, options.during ?? [], playTurn));

  let waiting: Halt | undefined;
  const started = step.overlap ? calls.map(use) : [];
  await Promise.allSettled(started);
  for (const [index, call] of calls.entries()) {
    const halt = await (started[index] ?? use(call));
    turn.signal.throwIfAborted();
    if (halt && halt.type !== 'waiting') return halt;
    waiting = halt ?? waiting;
  }
  const terminated = await turn.afterCall();
  // The next model call sees a steering message, and answers that instead of going on.
  return waiting ?? (terminated || turn.steering.length ? END_TURN : undefined);
}

async function playLoop(turn: Turn, loop: Loop, playTurn: PlayTurn): Promise<Halt | undefined> {
  for (let round = 1; 'repeat' in loop ? round <= loop.repeat : lastResultHas(turn, loop.while); round++) {
    const halt = await playSteps(turn, loop.steps, playTurn);
    if (halt?.type === 'waiting')
      halt.job.steps.push('repeat' in loop ? { ...loop, repeat: loop.repeat - round } : loop);
    if (halt) return halt;
    // Lets a cancel in, even when no step of the loop waits.
    if (round % 100 === 0) await flush();
  }
  return undefined;
}

/** The model is free for other prompts during a `gate` or a `wait` that comes first. */
function playLater({ session: { work, conversation } }: Turn, steps: Step[]): void {
  const [first, ...rest] = steps;
  const delay = first && ('gate' in first || 'wait' in first) && playControl(first, conversation.id, work.signal);
  const nothing = (): undefined => undefined;
  work.add({ done: Promise.resolve(delay).then(nothing, nothing), steps: delay ? rest : steps, hidden: true });
}

function lastResultHas(turn: Turn, text: string): boolean {
  return turn.results.at(-1)?.includes(text) ?? false;
}

function isToolStep(step: Step): step is ToolStep {
  return TOOL_KEYS.some((key) => key in step);
}
