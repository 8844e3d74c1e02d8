import { randomBytes } from 'node:crypto';
import { fireHooks } from '../core/fire-hooks.ts';
import type { Session } from '../core/session.ts';
import type { Turn } from '../core/turn.ts';
import { countTokens } from '../core/usage.ts';
import type { Ending, ToolCall } from '../core/view.ts';
import type { Job } from '../core/work.ts';
import { record } from '../runtime/control.ts';
import { pause } from '../runtime/timing.ts';
import type { ToolOptions } from '../script/steps.ts';
import { judge } from './permissions.ts';
import type { StillRunning, Tool, ToolResult } from './tool.ts';

/** Why a script stops before its end: the turn is over, or the model waits for a job. */
export type Halt = Ending | { type: 'waiting'; job: Job };

/** Takes one call through the hooks, the permission request and its work. `during` is played just before that. */
export async function useTool(
  turn: Turn,
  tool: Tool,
  options: ToolOptions,
  during: () => Promise<Halt | undefined>,
): Promise<Halt | undefined> {
  const { view, session, signal } = turn;
  const index = session.conversation.nextIndex();
  const call: ToolCall = { ...tool, id: callId(session), index, startedAt: performance.now() };
  if (tool.invalid) return void turn.results.push(tool.invalid);
  view.toolStarted(call);
  try {
    const refused = await admit(turn, call, tool.refusal, options.asks);
    if (refused) {
      close(turn, call, refused);
      return refused.status === 'denied' ? { type: 'denied' } : undefined;
    }
    const halt = await during();
    if (halt) return halt;
    await pause('tool', signal);

    const outcome = await run(turn, tool, call);
    const { job } = outcome;
    if (job) session.work.add(job);
    if (outcome.status !== 'running') await complete(turn, call, outcome, options.unfinished);
    return job?.waiting && { type: 'waiting', job };
  } catch (error) {
    if (signal.aborted) close(turn, call, { status: 'cancelled', result: 'The step was cancelled.' });
    throw error;
  }
}

/** Returns the outcome of a call that may not run. A hook's failure or denial beats another's approval. */
async function admit(turn: Turn, call: ToolCall, refusal?: string, asks?: boolean): Promise<ToolResult | undefined> {
  const { session, view, signal } = turn;
  if (refusal) return { status: 'failed', result: refusal };
  const replies = await fireHooks(session, 'PreToolUse', describe(call), signal);
  const block = replies.find(({ failure, decision }) => failure || decision === 'deny');
  if (block) {
    return { status: 'failed', result: block.failure ?? `tool call denied by pre-tool hook: ${block.reason ?? ''}` };
  }
  const decisions = replies.map(({ decision }) => decision);
  const verdict = judge(session, call, decisions, asks);
  if (verdict === 'deny') return { status: 'failed', result: 'Permission denied: the action matches a deny rule.' };
  if (verdict === 'allow' || (await view.approve(call, signal))) return undefined;
  return { status: 'denied', result: 'The user denied permission.' };
}

async function run(turn: Turn, tool: Tool, call: ToolCall): Promise<ToolResult | StillRunning> {
  turn.signal.throwIfAborted();
  try {
    return await tool.run(call, (result) => complete(turn, call, result));
  } catch (error) {
    turn.signal.throwIfAborted();
    return { status: 'failed', result: (error as Error).message };
  }
}

async function complete(turn: Turn, call: ToolCall, outcome: ToolResult, unfinished?: boolean): Promise<void> {
  const { session } = turn;
  const { result, images, status } = outcome;
  if (status === 'cancelled') return close(turn, call, outcome);
  const failed = status !== 'completed';
  const { name, input } = call;
  record({ type: 'tool', conversationId: session.conversation.id, name, input, result, images, failed });
  if (unfinished) return;
  close(turn, call, outcome);
  const details = { ...describe(call), error: failed ? result : '' };
  await fireHooks(session, 'PostToolUse', details, session.work.signal).catch(() => undefined);
}

function close({ session: { conversation }, view, results }: Turn, call: ToolCall, outcome: ToolResult): void {
  results.push(outcome.result);
  conversation.state.tokens += countTokens(outcome.result);
  conversation.addRow(call.index, { source: 'MODEL', type: 'GENERIC', content: outcome.result });
  view.toolEnded(call, outcome);
}

function describe({ index, id, name, input }: ToolCall) {
  return { stepIdx: index, toolCall: { args: input, id, name } };
}

/** The id is the model's own. */
function callId({ model }: Session): string {
  if (model.id.startsWith('claude')) return `toolu_vrtx_${randomBytes(12).toString('hex')}`;
  const digits = (): string => String(Math.floor(1e9 + Math.random() * 9e9));
  return `call_${digits()}${digits()}`;
}
