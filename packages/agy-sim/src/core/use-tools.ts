import { record } from '../runtime/control.ts';
import { pause } from '../runtime/timing.ts';
import type { Step, ToolStep } from '../steps.ts';
import { askHooks } from './hooks.ts';
import { judge } from './permissions.ts';
import { prepareTool, type Tool, type ToolResult } from './tools.ts';
import type { Turn } from './turn.ts';
import { countTokens } from './usage.ts';
import type { Ending, ToolCall } from './view.ts';

const RULE_REFUSAL = 'Permission denied: the action matches a deny rule.';

type PlaySteps = (steps: Step[]) => Promise<Ending | undefined>;

/** Ends the model call with these tool calls, and runs them side by side. */
export async function useTools(turn: Turn, steps: ToolStep[], play: PlaySteps): Promise<Ending | undefined> {
  await turn.openCall();
  const tools = steps.map((step) => ({ step, tool: prepareTool(turn, step) }));
  turn.endCall(tools.map(({ tool }) => tool));
  const endings = await Promise.all(tools.map(({ step, tool }) => useTool(turn, step, tool, play)));
  turn.signal.throwIfAborted();
  return endings.find(Boolean);
}

async function useTool(turn: Turn, step: ToolStep, tool: Tool, play: PlaySteps): Promise<Ending | undefined> {
  const { view, session, signal } = turn;
  const call: ToolCall = {
    ...tool,
    id: callId(),
    index: session.conversation.nextIndex(),
    startedAt: performance.now(),
  };
  view.toolStarted(call);
  try {
    const hooked = askHooks(session, call);
    const ruled = judge(session, call, hooked.approved ? false : step.asks);
    const refusal = tool.refusal ?? hooked.refusal ?? (ruled === 'deny' ? RULE_REFUSAL : undefined);
    if (refusal !== undefined) {
      finish(turn, call, { status: 'failed', result: refusal });
      return undefined;
    }
    if (ruled === 'ask' && !(await view.approve(call, signal))) {
      finish(turn, call, { status: 'denied', result: 'The user denied permission.' });
      return { type: 'denied' };
    }

    const ending = await play(step.during ?? []);
    if (ending) return ending;
    await pause('tool', signal);
    const outcome = await run(tool, call, signal);
    const { name, input } = call;
    const { result, images, status } = outcome;
    record({
      type: 'tool',
      conversationId: session.conversation.id,
      name,
      input,
      result,
      images,
      failed: status !== 'completed',
    });
    if (!step.unfinished) finish(turn, call, outcome);
  } catch (error) {
    if (!signal.aborted) throw error;
    finish(turn, call, { status: 'cancelled', result: 'The step was cancelled.' });
  }
  return undefined;
}

async function run(tool: Tool, call: ToolCall, signal: AbortSignal): Promise<ToolResult> {
  try {
    return await tool.run(call);
  } catch (error) {
    signal.throwIfAborted();
    return { status: 'failed', result: (error as Error).message };
  }
}

function finish({ session: { conversation }, view, results }: Turn, call: ToolCall, outcome: ToolResult): void {
  results.push(outcome.result);
  conversation.state.tokens += countTokens(outcome.result);
  conversation.addRow(call.index, { source: 'MODEL', type: 'GENERIC', content: outcome.result });
  view.toolEnded(call, outcome);
}

function callId(): string {
  const digits = (): string => String(Math.floor(1e9 + Math.random() * 9e9));
  return `call_${digits()}${digits()}`;
}
