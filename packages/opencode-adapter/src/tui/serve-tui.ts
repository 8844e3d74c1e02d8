import type { Runtime } from '../runtime.ts';

export interface TuiServer {
  /** Takes a message from the TUI plugin. Only OpenCode 2 carries the answer back. */
  onSignal(signal: unknown): Promise<object>;
  close(): void;
}

/** The server plugin's side of the dialog and the sidebar. */
export function serveTui(_runtime: Runtime): TuiServer {
  return { onSignal: async () => ({}), close() {} };
}
