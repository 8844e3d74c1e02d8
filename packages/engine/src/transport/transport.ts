import type { Account } from '../accounts/account.ts';
import type { Model } from '../catalog/families.ts';
import type { BackgroundJob, Content, PermissionRequest, TurnEnd, TurnEvent, Usage } from '../events/events.ts';
import type { Hook } from '../hook/hook.ts';
import type { HostTools, Relay } from '../relay/relay.ts';

/** A way of talking to agy: ACP or headless. */
export interface Transport {
  /** Throws `conversation-lost` when agy does not have `spec.id`. */
  open(spec: ConversationSpec): Promise<Conversation>;
  /** Makes one spare conversation ready, for the next `open` without an id. */
  prewarm(spec: ConversationSpec): Promise<void>;
  /** Lets go of a conversation, so that the next `open` reads it from agy's disk again. */
  release(id: string): Promise<void>;
  /** The work that goes on in a conversation beside the model. Absent where none outlasts a prompt. */
  jobs?(id: string): BackgroundJob[];
  stopJobs?(id: string): Promise<void>;
  /** Settles when the conversation's process has given a sign of life. Absent where there is no way to ask. */
  ping?(id: string): Promise<void>;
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
}

export interface ConversationSpec extends Setup {
  account: Account;
  relay?: Relay;
  /** A full id or a family's id. Undefined lets agy choose. */
  model?: string;
  /** Undefined starts a new conversation. */
  id?: string;
  /** It is kept for as long as the conversation is open. */
  onNews?: (news: News) => void;
}

/** What belongs to no turn. */
export type News =
  | { type: 'title'; title: string }
  | { type: 'notice'; text: string }
  /** agy has begun to speak or act by itself. Prompting `conversation` with nothing reads that. */
  | { type: 'unprompted'; conversation: Conversation };

export interface Conversation {
  readonly id: string;
  readonly model?: Model;
  /** The name of the personal plan that agy is signed in to, if it says so. */
  readonly personalPlan?: string;
  /** The hook that agy runs before each step. */
  readonly hook?: Hook;
  /** Absent where no work outlasts a prompt. */
  readonly background?: Background;
  /** Settles when agy's work is over. Rejects with an AgyError when that failed, however agy labelled it. */
  prompt(content: Content[], emit: (event: WireEvent) => void): Promise<Reply>;
  /** Adds a message to the running prompt. False when it is too late for that. Absent where the transport cannot. */
  steer?(content: Content[], onHeard: () => void): boolean;
  /** Makes the running prompt settle, by force if agy does not obey. It ends all background work too. */
  cancel(): void;
  /** Ends the process, and so fails the prompt, if it answers nothing at all. Absent where there is no way to ask. */
  checkAlive?(): void;
  /** Says that this process is no good any more. The next `open` gets a new one. */
  abandon(): void;
  /** Whether an abandoned process will not let go of the conversation, and may still write to it. */
  isStuck?(): Promise<boolean>;
  /** The turn is over, and the conversation may be closed when it has been idle. */
  finish(): void;
}

interface Background {
  list(): BackgroundJob[];
  /** The prompt that is being read settles without waiting for background work. */
  stopWaiting(): void;
}

export interface WirePermission extends PermissionRequest {
  /** agy goes on after a denial at the hook, and stops after one at its own request. */
  at: 'hook' | 'request';
  /** The conversation id of the subagent whose step it is. */
  subagentId?: string;
}

export type WireEvent =
  | Exclude<TurnEvent, TurnEnd | PermissionRequest>
  | WirePermission
  /** agy is working, with nothing to show. `contextLimit` is the model's, if agy gave it. */
  | { type: 'alive'; contextLimit?: number }
  /** agy has shown that it has the prompt. */
  | { type: 'heard' }
  /** All that the prompt has used so far. */
  | { type: 'usage'; usage: Usage }
  /** The model is idle until one of these jobs ends. With none, that wait is over. */
  | { type: 'waiting'; jobs: BackgroundJob[] };

export interface Reply {
  /** `cut` is the model's output limit. After `taken-over`, another turn reads the rest. */
  stop: 'done' | 'cancelled' | 'cut' | 'taken-over';
  usage: Usage;
}
