import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Step, ToolResult } from '../events/events.ts';
import { defaultAgentError, fitsLeanAgent } from './lean-agent.ts';
import { failure } from './result-pages.ts';
import { ToolCalls, type ToolRunner } from './tool-calls.ts';
import { type HostTool, moreTools, resultTool, ToolList } from './tool-list.ts';

export interface HostTools {
  list: HostTool[];
  /** agy runs with these tools alone, and none of its own prompt. */
  lean: boolean;
}

interface RelayTurn extends ToolRunner {
  emit(notice: { type: 'notice'; text: string; standing: boolean }): void;
}

export const toolsNotLoaded = (outcome: string): AgyError =>
  new AgyError({
    kind: 'protocol',
    what: `agy did not load the tools that it was offered, so ${outcome}`,
    fix: 'Run `agy update`, or set the option "tools" to "agy".',
  });

let last: ToolList | undefined;

/** The caller's tools, for one turn. */
export class Relay {
  readonly tools: ToolList;
  readonly calls?: ToolCalls;
  /** Where agy fetches the tools, once the conversation is open. */
  endpoint?: { isListed: boolean };
  readonly lean: boolean;

  constructor({ list, lean }: HostTools, running?: { turn: RelayTurn; waitMs: number }) {
    const json = JSON.stringify(list);
    // A host sends the same tools on nearly every call.
    if (last?.fingerprint !== json) last = new ToolList(list, json);
    this.tools = last;
    this.lean = lean;
    this.calls = running && new ToolCalls(running.turn, running.waitMs);
    if (this.tools.unloaded.length === 0) return;
    const text = `These tools do not fit in agy's prompt, so the model has to look them up first: ${this.tools.unloaded.map(({ name }) => name).join(', ')}. Turn off the tools that you do not need.`;
    running?.turn.emit({ type: 'notice', text, standing: true });
  }

  /** The host runs such a step under its own permissions, and shows it itself. */
  owns({ name, input }: Step): boolean {
    return this.tools.isCalledBy(name, input);
  }

  /** Follows what agy does. Returns an error if that shows that it does not have the tools or the agent it was given. */
  watch({ type, step }: { type: string; step?: Step }): AgyError | undefined {
    if ((step || type === 'text') && this.endpoint?.isListed === false) return toolsNotLoaded('the turn was stopped');
    if (['text', 'thought', 'context'].includes(type)) this.calls?.noteModelOutput();
    if (!step) return undefined;
    if (this.owns(step))
      return void (type === 'step' && this.calls?.batch.noteStep(step.id, step.status === 'running'));
    if (this.lean && !fitsLeanAgent(step.name)) return defaultAgentError(`it called ${step.name}`);
    if (['edit', 'command', 'subagent', 'other'].includes(step.action.kind)) this.calls?.noteChange();
    return undefined;
  }

  /** Answers one of agy's calls. `gone` fires when agy has given up on it. */
  async call(name: string, input: Record<string, unknown>, gone: AbortSignal): Promise<ToolResult | undefined> {
    const { calls } = this;
    return calls?.batch.during(() => this.dispatch(calls, name, input, gone));
  }

  private async dispatch(
    calls: ToolCalls,
    name: string,
    input: Record<string, unknown>,
    gone: AbortSignal,
  ): Promise<ToolResult> {
    if (name === resultTool) return calls.read(input.id, input.page, gone);
    const hostName = this.tools.hostName(name);
    if (hostName) return calls.call(hostName, input, gone);
    const unloaded = name === moreTools && this.tools.unloaded.find((tool) => tool.name === input.name);
    if (!unloaded) return failure(`There is no tool "${name === moreTools ? input.name : name}".`);
    if (typeof input.arguments !== 'string') return calls.give(JSON.stringify(unloaded), gone);
    const given = orUndefined(() => JSON.parse(String(input.arguments)));
    return given instanceof Object && !Array.isArray(given)
      ? calls.call(unloaded.name, given, gone)
      : failure('"arguments" must be a JSON object.');
  }
}
