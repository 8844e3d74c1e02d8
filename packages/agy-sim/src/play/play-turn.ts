import { describeFailure } from '../core/failure.ts';
import { fireHooks } from '../core/fire-hooks.ts';
import { contextTokens } from '../core/session.ts';
import { systemContent } from '../core/transcript.ts';
import type { Turn } from '../core/turn.ts';
import { END_TURN, type Ending } from '../core/view.ts';
import type { Job } from '../core/work.ts';
import { record, scenario } from '../runtime/control.ts';
import { unlessAborted } from '../runtime/timing.ts';
import type { Step } from '../script/steps.ts';
import { matchRule } from './hear.ts';
import { playSteps } from './play-steps.ts';

const MOST_CONTINUATIONS = 10;

/** Plays a whole turn, with the messages that steer it. `begin` gives the model what starts it. */
export function playTurn(turn: Turn, begin: () => Promise<Step[]>): Promise<Ending> {
  const { session } = turn;
  return session.work.during(async () => {
    try {
      const steps = await begin();
      if (contextTokens(session) > (scenario.compactAt ?? Infinity)) turn.compact();
      return await playToEnd(turn, steps);
    } catch (error) {
      if (!turn.signal.aborted) throw error;
      // ACP counts a model call that was cancelled; headless agy leaves it open.
      if (session.protocol === 'acp' && (turn.inCall || !turn.usage)) turn.endCall();
      return { type: 'cancelled' };
    }
  });
}

/** The turn that a job starts by ending. No prompt is open. */
export function playWoken(turn: Turn, job: Job): Promise<Ending> {
  turn.results.push(...(job.results ?? []));
  return playTurn(turn, () => hearReport(turn, job));
}

async function playToEnd(turn: Turn, steps: Step[]): Promise<Ending> {
  await turn.prepareCall();
  const halt = (await playSteps(turn, steps, playTurn)) ?? END_TURN;
  const [ending, job] = halt.type === 'waiting' ? [END_TURN, halt.job] : [halt, undefined];
  if (job?.waiting) await playSteps(turn, [job.waiting], playTurn);
  if (job) job.results = turn.results;
  await stopModel(turn, ending);

  if (job && (await waitInTurn(turn, job))) return playToEnd(turn, await hearReport(turn, job));
  const steer = ending.type === 'stopped' && turn.steering.shift();
  return steer ? playToEnd(turn, steer()) : ending;
}

/** Ends the last model call, and lets the hooks decide whether the model may stop. */
async function stopModel(turn: Turn, ending: Ending, continuations = 0): Promise<void> {
  const { session, signal } = turn;
  const { conversation } = session;
  if (ending.type === 'failed') {
    conversation.state.lastError = describeFailure(ending.text).text;
    turn.systemStep('error_message', ending.text);
  }
  if (ending.type === 'stopped' && (turn.inCall || turn.isPrepared)) turn.endCall();
  // A recording ends as it was cancelled.
  if (turn.isCompaction || signal.aborted) return;
  if (ending.type === 'stopped') await turn.afterCall();
  if (ending.type === 'stopped' && turn.steering.length) return;

  const fullyIdle = session.work.isIdle;
  const details = {
    continuationActive: continuations > 0,
    error: ending.type === 'failed' ? ending.text : '',
    executionNum: continuations,
    fullyIdle,
    terminationReason: ending.type === 'failed' ? 'ERROR' : 'NO_TOOL_CALL',
  };
  const goOn = (await fireHooks(session, 'Stop', details, signal)).find(({ decision }) => decision === 'continue');
  if (!goOn || ending.type !== 'stopped' || continuations === MOST_CONTINUATIONS) {
    return record({ type: 'idle', conversationId: conversation.id, fullyIdle });
  }
  turn.systemStep('system_message', goOn.reason ?? '');
  await turn.openCall();
  await playSteps(turn, matchRule(goOn.reason ?? '', (when) => when !== '') ?? [], playTurn);
  return stopModel(turn, ending, continuations + 1);
}

/** Whether the job has ended within this turn. A steering message ends the wait, and the job goes on by itself. */
async function waitInTurn(turn: Turn, job: Job): Promise<boolean> {
  const { session } = turn;
  if (!job.holdsPrompt && session.protocol === 'acp' && !session.isSubagent) return false;
  await unlessAborted(Promise.race([job.done, turn.steered()]), turn.signal);
  if (turn.steering.length) return false;
  session.work.remove(job);
  return true;
}

async function hearReport(turn: Turn, job: Job): Promise<Step[]> {
  const report = await job.done;
  if (report === undefined) return job.steps;
  if (turn.results.at(-1) !== report) turn.results.push(report);
  turn.systemStep('system_message', systemContent(job.sender ?? `${turn.session.conversation.id}/task`, report));
  return job.steps;
}
