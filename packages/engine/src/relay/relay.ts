import type { Step } from '../events/events.ts';
import type { Turn } from '../turn/turn.ts';
import { leftoverTools } from './lean-agent.ts';
import { ToolCalls } from './tool-calls.ts';
import { type HostTool, ToolList } from './tool-list.ts';

export interface HostTools {
  list: HostTool[];
  /** agy runs with these tools alone, and none of its own prompt. */
  lean: boolean;
}

let last: ToolList | undefined;

/** The caller's tools, for one turn. */
export class Relay {
  readonly lean: boolean;
  readonly tools: ToolList;
  readonly calls?: ToolCalls;

  constructor({ list, lean }: HostTools, running?: { turn: Turn; waitMs: number }) {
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

  /** Whether a step shows that agy is not running the lean agent after all. */
  isBetrayedBy(step: Step): boolean {
    return this.lean && !this.owns(step) && !leftoverTools.includes(step.name);
  }
}
