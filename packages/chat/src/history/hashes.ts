import { createHash } from 'node:crypto';
import { sha256 } from '@opencode-agy/engine';
import type { AnswerPart, Entry, Part } from './history.ts';
import { RecentHashes } from './recent-hashes.ts';

const ofMessages = new RecentHashes();
const ofAnswers = new RecentHashes();

export const hashSummary = (summary: string): string => sha256(summary.trim(), 'base64url');

/** `filesByName` is for a client that withholds an attachment from some models: there only its name can count. */
export function hashParts(parts: Part[], { filesByName = false } = {}): string {
  // Loops, here and below: these run for every message on every turn, and `flatMap` is several times slower.
  const pieces: (string | Uint8Array)[] = [];
  for (const part of parts) {
    if (part.type === 'text') pieces.push(`text ${part.text.length}\0`, part.text);
    else if (part.type === 'withheld' || filesByName) pieces.push(`file ${part.filename ?? ''}\0`);
    else pieces.push(`file ${part.mediaType}\0`, part.data instanceof URL ? part.data.href : part.data);
  }
  return ofMessages.get(pieces, () =>
    pieces.reduce((hash, piece) => hash.update(piece), createHash('sha256')).digest('base64url'),
  );
}

/** One hash for the answers to `entries`. `lastText` stands in for the text of the last one. */
export function hashAnswers(entries: Entry[], lastText?: TextHash): string {
  let all = '';
  for (const entry of entries) {
    const answer = entry.answer();
    all += lastText && entry === entries.at(-1) ? lastText.digest() : hashText(answer);
    for (const part of answer) {
      if (part.type === 'call' && !part.byAgy) all += JSON.stringify([part.name, part.input]);
      if (part.type === 'result' && !part.byAgy) all += hashParts(part.content);
    }
  }
  return sha256(all, 'base64url');
}

function hashText(answer: AnswerPart[]): string {
  const pieces: string[] = [];
  for (const part of answer) if (part.type === 'text') pieces.push(part.text);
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
