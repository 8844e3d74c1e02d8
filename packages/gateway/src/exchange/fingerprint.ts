import { type ChatRequest, hashAnswers, hashParts } from '@opencode-agy/chat';
import { sha256 } from '@opencode-agy/engine';
import type { Prompt } from '../format/format.ts';
import type { Identity } from './identify.ts';

/** The same for a request that is sent again, whether or not it is streamed. */
export interface Fingerprint {
  key: string;
  /** For a 400, after which Claude Code tries again with its tools in another form. */
  refusalKey: string;
}

export function fingerprint(
  request: Omit<ChatRequest, 'directory' | 'signal'>,
  { session, turn, kind }: Identity,
  { stopSequences, toolChoice }: Prompt,
): Fingerprint {
  const { model, instructions, jsonSchema, history, tools, results } = request;
  const { entries } = history;
  const answers = hashAnswers(history.answersMayChange ? entries : entries.slice(-1));
  // Without a session, only its tools and its last notes may tell one caller from another.
  const caller = session ?? hashParts(entries.at(-1)?.parts ?? []);
  const said = entries.map(({ hash }) => hash);
  // Two turns can make the same call, and get the same result.
  const calls = [...(results?.keys() ?? [])];
  const facts = [caller, turn, kind, model, jsonSchema, stopSequences, said, answers, calls];
  const butTools = sha256(JSON.stringify(facts) + (instructions ?? ''));
  // The client's id for the turn already proves a retry.
  const key = turn ? butTools : sha256(butTools + JSON.stringify([tools?.list, toolChoice]));
  return { key, refusalKey: session ? butTools : key };
}
