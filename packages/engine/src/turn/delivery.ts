import type { Model } from '../catalog/families.ts';
import type { Content } from '../events/events.ts';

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
  /** Called once agy shows that it has the message, or on Stop. If agy turns out not to have it, the stamp changes. */
  onSent?(sent: { id: string; stamp: string }): void;
}

export interface Target {
  isNew: boolean;
  model?: Model;
  /**
   * The message as it is, or, when agy would cut it, a pointer to a file that holds it. For the lean agent it is the
   * message's start, and the rest follows in further prompts. `reserve` bytes stay free.
   */
  fit(content: Content[], reserve?: number): Content[];
  /** Messages that have waited, oldest first, as one. If the newest is one of agy's commands, it still counts. */
  merge(messages: Content[][]): Content[];
  /** Both as one prompt, unless the message is one of agy's commands, which count only at the start of their own. */
  join(background: Content[], message: Content[]): Content[];
  /** Writes a file for agy to read, and returns its path. */
  stage(data: string | Buffer, extension?: string): string;
  /** What agy calls such a file. A link needs no such name. */
  nameOf(path: string): string;
}
