import { createHash } from 'node:crypto';
import type { AnswerPart, Entry, Part } from './history.ts';
import { RecentHashes } from './recent-hashes.ts';

const ofMessages = new RecentHashes();
const ofAnswers = new RecentHashes();

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('base64url');

export const hashSummary = (summary: string): string => sha256(summary.trim());

/** `filesByName` is for a client that withholds an attachment from some models: there only its name can count. */
export function hashParts(parts: Part[], { filesByName = false } = {}): string {
  const pieces = parts.flatMap((part) => {
    if (part.type === 'text') return [`text ${part.text.length}\0`, part.text];
    if (part.type === 'withheld' || filesByName) return `file ${part.filename ?? ''}\0`;
    return [`file ${part.mediaType}\0`, part.data instanceof URL ? part.data.href : part.data];
  });
  return ofMessages.get(pieces, () =>
    pieces.reduce((hash, piece) => hash.update(piece), createHash('sha256')).digest('base64url'),
  );
}

/** One hash for the answers to `entries`. `lastText` stands in for the text of the last one. */
export function hashAnswers(entries: Entry[], lastText?: TextHash): string {
  const hash = createHash('sha256');
  for (const entry of entries) {
    const answer = entry.answer();
    hash.update(lastText && entry === entries.at(-1) ? lastText.digest() : hashText(answer));
    for (const part of answer) {
      if (part.type === 'call' && !part.byAgy) hash.update(JSON.stringify([part.name, part.input]));
      if (part.type === 'result' && !part.byAgy) hash.update(hashParts(part.content));
    }
  }
  return hash.digest('base64url');
}

function hashText(answer: AnswerPart[]): string {
  const pieces = answer.flatMap((part) => (part.type === 'text' ? part.text : []));
  return ofAnswers.get(pieces, () => pieces.reduce((hash, piece) => hash.add(piece), new TextHash()).digest());
}

/** The hash of a text that comes in pieces. Line ends, and white space at either end, make no difference. */
export class TextHash {
  private readonly hash = createHash('sha256');
  /** Undefined until there has been something other than white space. */
  private space?: string;

  add(piece: string): this {
    const text = this.space === undefined ? piece.trimStart() : this.space + piece;
    if (!text) return this;
    const body = text.trimEnd();
    this.hash.update(body.replaceAll('\r', ''));
    this.space = text.slice(body.length);
    return this;
  }

  digest(): string {
    return this.hash.copy().digest('base64url');
  }
}
