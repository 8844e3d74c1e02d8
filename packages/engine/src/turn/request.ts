import type { Model } from '../catalog/families.ts';
import type { Route } from '../catalog/route.ts';
import type { Lane } from '../config/limits.ts';
import type { Content } from '../events/events.ts';
import type { Setup } from '../transport/transport.ts';

export interface TurnRequest extends Setup {
  route: Route;
  lane: Lane;
  /** The API key that the host has stored, if any. */
  connectedKey?: string;
  /** Set when Google counts this turn as automation: what it is, as the subject of a sentence. */
  automation?: string;
  timeoutMs?: number;
  queueTimeoutMs?: number;
  /** What to tell agy on this account. Asked again when a fallback moves the turn to another one. */
  plan(account: string): Delivery;
}

export interface Delivery {
  /** The conversation to continue. A new one is started if agy has lost it, or if its stamp has changed. */
  resume?: {
    id: string;
    /** The stamp of the last message that the caller knows it to hold. Without one, any state will do. */
    stamp?: string;
    /** Fail, rather than start a new conversation. */
    required?: boolean;
  };
  /** Called when the conversation is open and nobody else can write to it. */
  compose(target: Target): Content[];
  /** Our own words and not the user's, so the conversation keeps its stamp. */
  isFollowUp?: boolean;
  /** Called once agy has the message. From then on it is never sent again. */
  onSent?(sent: { id: string; stamp: string }): void;
}

export interface Target {
  isNew: boolean;
  model?: Model;
  /** The message as it is, or, when agy would cut it, a pointer to a file that holds it. `reserve` bytes stay free. */
  fit(content: Content[], reserve?: number): Content[];
}
