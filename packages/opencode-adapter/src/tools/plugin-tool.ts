import type { Adapter } from '../adapter.ts';
import type { Asker } from '../host.ts';

/** The hosts show nothing of such a request but its name. */
export const yoloPermission = 'agy_yolo (let agy run any command and change any file, for this call)';

/** A tool that the plugin offers to the host's models, written once for both hosts. */
export interface PluginTool {
  name: string;
  description: string;
  /** JSON Schema properties. */
  parameters: Record<string, object>;
  required?: string[];
  /** Returns what the model reads. The arguments are the model's, and not yet checked. */
  run(adapter: Adapter, args: Record<string, unknown>, context: ToolContext): Promise<string>;
}

export interface ToolContext {
  sessionId: string;
  agent: string;
  /** Fires on Stop. */
  signal: AbortSignal;
  asker: Asker;
  /** Shows one line while the tool runs. */
  progress(line: string): void;
}
