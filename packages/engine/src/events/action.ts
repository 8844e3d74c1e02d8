// The build copies this type into the published ones.

/** What a step does, whichever generation of tool names agy uses. */
export type Action =
  /** A daemon, such as a dev server, is meant to run on. */
  | { kind: 'command'; command: string; directory?: string; isDaemon?: boolean }
  /** Without `oldText` the whole file is written. Without `newText` agy did not say what changes. */
  | { kind: 'edit'; path: string; oldText?: string; newText?: string }
  | { kind: 'read'; path: string }
  | { kind: 'search'; pattern: string; path?: string }
  | { kind: 'fetch'; url: string }
  | { kind: 'web-search'; query: string }
  /** `type` is agy's name for the kind of subagent: `self`, `research` or `browser`. */
  | { kind: 'subagent'; type: string; role: string; prompt: string }
  /** agy will wake itself with `prompt`. */
  | { kind: 'timer'; prompt: string }
  /** It touches only agy's own state: a question, the checklist, a look at its jobs, a message to a subagent. */
  | { kind: 'bookkeeping' }
  | { kind: 'other' };
