// What the tests need from a host, in one vocabulary. `driver-v1.ts` and `driver-v2.ts` translate it.

export interface Driver {
  /** The path of the stream of events, from every directory. */
  eventsPath: string;
  /** The piece of answer or reasoning in an event, if it holds one. */
  delta(event: unknown): { chatId: string; text: string } | undefined;
  models(directory: string): Promise<Model[]>;
  createChat(directory: string, title?: string): Promise<string>;
  chat(id: string, directory: string): ChatDriver;
}

export interface ChatDriver {
  /** Resolves once the host has taken the message. */
  submit(text: string, options: SendOptions): Promise<void>;
  idle(): Promise<void>;
  stop(): Promise<void>;
  revert(messageId: string): Promise<void>;
  fork(): Promise<string>;
  compact(selection: Selection): Promise<void>;
  shell(command: string, selection: Selection): Promise<void>;
  command(name: string, args: string, selection: Selection): Promise<void>;
  title(): Promise<string | undefined>;
  rename(title: string): Promise<void>;
  messages(): Promise<Message[]>;
  children(): Promise<string[]>;
  permissions(): Promise<Permission[]>;
  questions(): Promise<Question[]>;
}

export interface Model {
  /** With its provider: `agy/gemini-3.8-flash`. */
  id: string;
  name: string;
  variants: string[];
  limit: { context: number; output: number };
  /** Modalities, such as `text` and `image`. */
  input: string[];
}

/** What the user has picked. It lasts until changed, as in the TUI; a new model drops the variant. */
export interface Selection {
  model?: string;
  variant?: string;
  agent?: string;
}

export interface SendOptions extends Selection {
  /** Attachments: paths in the chat's directory, or absolute. */
  files?: string[];
  /** The subagents that the text names with `@`, which the TUI attaches. */
  mentions?: string[];
  /** OpenCode 2 only: wait for the running turn instead of steering it. */
  queue?: boolean;
}

export interface Reply {
  /** The blocks of text, joined by a newline. */
  text: string;
  reasoning: string;
  tools: ToolCall[];
  error?: string;
  /** Of the last step that reported any, which is what the host takes for the size of the context. */
  tokens?: Tokens;
}

export interface Message extends Reply {
  id: string;
  /** A `summary` is the result of compaction, and a `host` message is one that OpenCode or a plugin wrote. */
  role: 'user' | 'assistant' | 'shell' | 'summary' | 'host';
}

export interface ToolCall {
  name: string;
  input: unknown;
  status: 'running' | 'completed' | 'error';
  /** The result, or the error's message. */
  output: string;
  metadata: Record<string, unknown>;
}

export interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

export interface Permission {
  action: string;
  patterns: string[];
  /** The patterns that "always" would save. */
  always: string[];
  metadata: Record<string, unknown>;
  reply(decision: 'once' | 'always' | 'reject', feedback?: string): Promise<void>;
}

export interface Question {
  questions: { question: string; header: string; options: string[] }[];
  /** One argument per question, each a label or the chosen labels. */
  answer(...labels: (string | string[])[]): Promise<void>;
  dismiss(): Promise<void>;
}
