import type { HostTools, Question, ToolResult, TurnEnd, TurnEvent } from '@opencode-agy/engine';
import type { History } from './history/history.ts';
import type { ChatStep, Policy } from './policy.ts';

/** All that a client shows of a chat, and how the next answer is to be made. */
export interface ChatRequest {
  /** Without it, a chat is known only by all that was said in it. */
  id?: string;
  history: History;
  /** `<model>` or `<account>/<model>`. */
  model: string;
  directory: string;
  mode: 'default' | 'plan';
  instructions?: string;
  tools?: HostTools;
  /** What the client's tools gave, by the id of the `call` event. */
  results?: Map<string, ToolResult>;
  /** The answer's text is then one JSON value that fits it, or else the turn fails. All else that agy says is thought. */
  jsonSchema?: object;
  author: Author;
  /**
   * `aside`: a question about the chat that must not enter it. `if-new`: the client has no question, and agy gets
   * only messages that it has not heard. `nothing`: it only collects what is waiting.
   */
  sends?: 'aside' | 'if-new' | 'nothing';
  /** The API key that the client has stored, if any. */
  connectedKey?: string;
  policy: Policy;
  client?: Client;
  /** For a chat that we have never seen: the conversation that another program was using for it. */
  adopt?(): { conversationId: string; heard: number } | undefined;
  /** Hears the full id of the model that gets the message. */
  onModel?(id: string): void;
  signal: AbortSignal;
}

/** Who wrote the prompt. Google counts an agent's as automation. */
export type Author = 'user' | 'agent';

/** What a client can do beside reading the answer. It is kept between turns, so it should not hold on to the chat. */
export interface Client {
  /** The chosen labels or free text for each question, or undefined if there was no answer. */
  ask?(questions: Question[]): Promise<string[][] | undefined>;
  onTitle?(title: string): void;
  /** A new conversation has been told the chat so far. `reason` quotes nothing of it. */
  onReseed?(reason: string, isKnownChat: boolean): void;
  /** agy has spoken or acted between turns. The chat's next request gets it. */
  onUnprompted?(): void;
  /** Whether the user has undone a message, and has sent none since. */
  hasUndone?(): Promise<boolean>;
  /** It cancels a paused turn that it will not come back for, which then needs no time limit. */
  endsPauses?: boolean;
}

/** What happens while agy works. */
export type WorkEvent =
  | Extract<TurnEvent, { type: 'text' | 'thought' | 'progress' | 'notice' | 'job' | 'checklist' | 'context' }>
  | { type: 'step'; step: ChatStep }
  /** The policy is deciding about this step. */
  | { type: 'judging'; step: ChatStep };

/** A response ends with `pause` or `end`. After `pause`, the client's next request continues the turn. */
export type ChatEvent =
  | WorkEvent
  /** For the client to run. */
  | { type: 'call'; id: string; name: string; input: object }
  | { type: 'pause' }
  | TurnEnd;

/** The events of one request, in the batches in which they arrive. */
export interface Response extends AsyncIterable<ChatEvent[]> {
  /** The same object for every response of one turn. */
  readonly turn: object;
  /** Ends this response early. `unread` comes again at the start of the next. Await it before the client's step ends. */
  pause(unread: ChatEvent[]): Promise<void>;
}
