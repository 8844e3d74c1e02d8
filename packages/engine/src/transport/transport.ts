import type { Account } from '../accounts/account.ts';
import type { Model } from '../catalog/families.ts';
import type { BackgroundJob, Content, TurnEnd, TurnEvent, Usage } from '../events/events.ts';
import type { HostTools, Relay } from '../relay/relay.ts';
import type { Turn } from '../turn/turn.ts';

/** A way of talking to agy: ACP or headless. */
export interface Transport {
  /** Throws `conversation-lost` when agy does not have `spec.id`. */
  open(spec: ConversationSpec): Promise<Conversation>;
  /** Makes one spare conversation ready, for the next `open` without an id. */
  prewarm(spec: ConversationSpec): Promise<void>;
  /** Lets go of a conversation, so that the next `open` reads it from agy's disk again. */
  release(id: string): Promise<void>;
  /** The work that goes on in a conversation beside the model. */
  jobs?(id: string): BackgroundJob[];
  stopJobs?(id: string): Promise<void>;
  isWarm(account: string): boolean;
  close(): Promise<void>;
}

/** How agy is set up for a turn. */
export interface Setup {
  directory: string;
  mode: 'default' | 'plan';
  /** What the user wrote for the model to follow, beyond what agy reads by itself. */
  instructions?: string;
  sandbox?: boolean;
  /** The caller's own tools, for agy to call. ACP only. */
  tools?: HostTools;
  /** Headless only. */
  project?: string;
  /** The answer is one JSON value of this schema. Headless enforces that; ACP can only ask for it. */
  jsonSchema?: object;
  /** Headless only, since it cannot ask. */
  skipPermissions?: boolean;
  /** The message is one of agy's own commands, such as `/compact`. */
  command?: boolean;
  /** Hears what agy says between turns. It is kept for as long as the conversation is open. */
  onAside?: (aside: Aside) => void;
}

export type Aside =
  | { type: 'title'; title: string }
  | { type: 'notice'; text: string }
  /** agy has begun to speak or act by itself. The next turn that is started in the conversation ends this one. */
  | { type: 'unprompted'; turn: Turn };

export interface ConversationSpec extends Setup {
  account: Account;
  relay?: Relay;
  /** A full id or a family's id. Undefined lets agy choose. */
  model?: string;
  /** Undefined starts a new conversation. */
  id?: string;
}

export interface Conversation {
  readonly id: string;
  readonly model?: Model;
  /** The name of the personal plan that agy is signed in to, if it says so. */
  readonly personalPlan?: string;
  /** Rejects with an AgyError when the turn failed, however agy labelled it. */
  prompt(content: Content[], emit: (event: WireEvent) => void): Promise<Reply>;
  /** Adds a message to the running prompt. Absent where the transport cannot. */
  steer?(content: Content[]): void;
  /** Makes the running prompt settle, by force if agy does not obey. */
  cancel(): void;
  /** Says that this process is no good any more. The next `open` gets a new one. */
  abandon(): void;
  /** The turn is over, and the conversation may be closed when it has been idle. */
  finish(): void;
}

export type WireEvent =
  | Exclude<TurnEvent, TurnEnd>
  /** agy is working, with nothing to show. `contextLimit` is the model's, if agy gave it. */
  | { type: 'alive'; contextLimit?: number };

export interface Reply {
  /** `cut` is the model's output limit. */
  stop: 'done' | 'cancelled' | 'cut';
  usage: Usage;
}
