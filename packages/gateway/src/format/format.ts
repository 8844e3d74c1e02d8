import type { Part } from '@opencode-agy/chat';
import type { Failure } from './failure.ts';

/** One of the three wire formats. It only translates, and knows nothing of chats or of HTTP. */
export interface Format {
  /** Throws a `Failure` that names what is wrong. */
  read(body: unknown): Prompt;
  stream(head: Head): EventWriter;
  whole(head: Head, blocks: Block[], ending: Ending): object;
  error(failure: Failure): object;
  /** A streamed answer fails with an event, even before any output. */
  failsInStream?: boolean;
}

/** A request's body, the same for every format. */
export interface Prompt {
  model: string;
  effort?: string;
  isStreamed: boolean;
  showsThinking: boolean;
  items: Item[];
  tools: Tool[];
  /** The types of the tools that the server is expected to run or to define. */
  serverTools: string[];
  /** `required` names a tool, or is true for any. `allowed` names the only ones that may be called. */
  toolChoice?: 'none' | { required?: string | true; allowed?: string[] };
  jsonSchema?: object;
  stopSequences?: string[];
}

export type Item =
  | { type: 'system' | 'assistant'; text: string }
  | { type: 'user'; parts: Part[] }
  | { type: 'call'; id: string; name: string; input: unknown }
  | { type: 'result'; id: string; parts: Part[]; isError: boolean };

export interface Tool {
  name: string;
  namespace?: string;
  description?: string;
  inputSchema: unknown;
  /** It takes one text in place of JSON. agy gives that as the field `input`. */
  isFreeform?: boolean;
}

/** What is known of a response before agy has answered. */
export interface Head {
  id: string;
  model: string;
  /** In epoch seconds. */
  createdAt: number;
  /** An estimate. */
  inputTokens: number;
}

export type Passage = { type: 'text' | 'thought'; text: string };
/** `input` is JSON. `freeform` is set for a freeform tool, and is the text to give it. */
export type Call = { type: 'call'; id: string; name: string; namespace?: string; input: string; freeform?: string };
export type Block = Passage | Call;

export interface Ending {
  reason: 'done' | 'calls' | 'cut';
  /** The one that ended the answer. */
  stopSequence?: string;
  /** `input` and `output` add up to the size of the context. `cached` and `thinking` are parts of them. */
  tokens: { input: number; cached: number; output: number; thinking: number };
}

/** Each method returns server-sent events. `index` is the block's place in the response. */
export interface EventWriter {
  start(): string;
  /** A passage is still empty here, and a call is whole. */
  open(block: Block, index: number): string;
  add(piece: Passage, index: number): string;
  close(block: Block, index: number): string;
  /** A real event, since Codex does not count a comment as a sign of life. */
  ping(): string;
  finish(blocks: Block[], ending: Ending): string;
  fail(failure: Failure): string;
}

export const namedEvent = (event: { type: string }): string =>
  `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
