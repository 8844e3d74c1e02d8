/** A chat as its user sees it. */
export interface History {
  /** What a compaction left of the earlier chat. */
  summary?: Summary;
  entries: Entry[];
  /** The first of the entries at the end that have no answer. */
  firstUnanswered: number;
  /** It ends with a request to finish an interrupted turn. */
  asksToGoOn: boolean;
  /** The turn that made the latest tool calls ended before it had their results. */
  hasUnheardResults?: boolean;
  /** The client's ids for the user's messages, oldest first. They tell a retry from the same words sent again. */
  messageIds?: string[];
  /** The client lets its user rewrite answers and tool results, so those have to be compared too. */
  answersMayChange: boolean;
}

/** Something that the user wrote, attached or ran, and what came in answer. */
export interface Entry {
  /** One of the history's `messageIds`. Where every entry has one, a message stays the same whatever its text says. */
  id?: string;
  parts: Part[];
  /** From `hashParts`. */
  hash: string;
  /** A function, because most turns look at no earlier answer. */
  answer(): AnswerPart[];
}

export interface Summary {
  text: string;
  /** From `hashSummary`. */
  hash: string;
  /** What was answered between the summary and the first entry. */
  answer(): AnswerPart[];
}

export type Part =
  | { type: 'text'; text: string }
  /** A string is base64. */
  | { type: 'file'; mediaType: string; filename?: string; data: string | Uint8Array | URL }
  /** An attachment that the client kept back, because the model cannot take it, or gave only as a link. */
  | { type: 'withheld'; filename?: string; isImage: boolean; isLink?: boolean };

/** `byAgy` marks the trace of a step that agy ran itself, which a client need not keep. */
export type AnswerPart =
  | { type: 'text'; text: string }
  | { type: 'call'; name: string; input: unknown; byAgy: boolean }
  | { type: 'result'; name: string; content: Part[]; byAgy: boolean }
  /** Progress lines, for steps that left no other trace. */
  | { type: 'steps'; text: string };

/** Stands in for the first message of a chat that the model has opened. */
export const chatBegins: Part = { type: 'text', text: '[The chat begins.]' };
