import type { ToolCall, ToolOutcome } from '../core/view.ts';
import type { Job } from '../core/work.ts';
import type { Image } from '../script/records.ts';
import type { Json } from '../script/steps.ts';

export type ToolResult = ToolOutcome & { images?: Image[]; job?: Job };

/** The call stays open, and the job closes it. */
export type StillRunning = { status: 'running'; job: Job };

export interface Tool extends Omit<ToolCall, 'id' | 'index' | 'startedAt'> {
  /** Why the model cannot use it. */
  refusal?: string;
  /** Why its arguments are wrong. Such a call reaches neither the hooks nor the client. */
  invalid?: string;
  run(
    call: ToolCall,
    closeLater: (result: ToolResult) => Promise<void>,
  ): ToolResult | Promise<ToolResult | StillRunning>;
}

/** How agy shows a tool that has no form of its own. */
export function plainCall(name: string, input: Json): Pick<Tool, 'name' | 'kind' | 'title' | 'input'> {
  return { name, kind: 'other', title: `Run ${name}`, input };
}
