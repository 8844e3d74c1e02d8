import type { Route } from '../catalog/route.ts';
import type { Lane } from '../config/limits.ts';
import type { Setup } from '../transport/transport.ts';
import type { Delivery } from './delivery.ts';
import type { Review, Turn } from './turn.ts';

export interface TurnRequest extends Setup {
  route: Route;
  lane: Lane;
  /** The API key that the host has stored, if any. */
  connectedKey?: string;
  /** Set when Google counts this turn as automation: what it is, as the subject of a sentence. */
  automation?: string;
  timeoutMs?: number;
  queueTimeoutMs?: number;
  /** What to tell agy on this account. Asked again after a fallback, and when agy died before it had the message. */
  plan(account: string): Delivery;
  /** agy is not given the folder before this has resolved, and the turn fails if it rejects. */
  gate?(signal: AbortSignal): Promise<void>;
  /** Nothing is sent before it has resolved, and the turn fails if it rejects. */
  review?: Promise<Review>;
  /** Hears what agy says between turns. It is kept for as long as the conversation is open. */
  onAside?: (aside: Aside) => void;
}

export type Aside =
  | { type: 'title'; title: string }
  | { type: 'notice'; text: string }
  /** agy has begun to speak or act by itself. The next turn that is started in the conversation ends this one. */
  | { type: 'unprompted'; turn: Turn };
