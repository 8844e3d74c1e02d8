import { type ChatRequest, type Entry, type Policy, sha256, toContent } from '@opencode-agy/chat';
import { AgyError, messageBudget } from '@opencode-agy/engine';
import { badRequest, Failure } from '../format/failure.ts';
import type { Prompt } from '../format/format.ts';
import type { Identity } from './identify.ts';
import type { Offer } from './offer-tools.ts';
import type { Screen } from './read-screen.ts';

/** It leaves room for the least that a re-seed needs. */
const maxMessageBytes = messageBudget - 5000;
const leftOut = { type: 'text', text: '[A message here was too large to pass on.]' } as const;

/** The client's tools never come here. What does is one of the few that agy leaves to every agent. */
const onlyClientTools: Policy = {
  decide: async ({ action }) =>
    action.kind === 'bookkeeping'
      ? { allow: true }
      : { allow: false, by: 'rule', reason: "only the client's tools run here", feedback: 'Use your other tools.' },
  objectTo: async ({ action, name }) =>
    action.kind === 'bookkeeping'
      ? undefined
      : new AgyError({ kind: 'forbidden', what: `Stopped: agy ran its own tool ${name}` }),
};

/**
 * Titles and subagents can share a session's id, and a compaction keeps it. Each opens with another message, and so
 * is a chat of its own.
 */
const chatId = ({ session }: Identity, { entries }: Screen): string | undefined =>
  session && `gateway-${sha256(`${session}\0${entries[0]?.hash}`)}`;

/** A request in the chat layer's terms. */
export function toRequest(
  prompt: Prompt,
  identity: Identity,
  screen: Screen,
  offer: Offer,
): Omit<ChatRequest, 'model' | 'directory' | 'signal'> {
  const { firstUnanswered, results, instructions } = screen;
  const id = chatId(identity, screen);
  const entries = withinLimit(screen);
  const required = prompt.toolChoice === 'none' ? undefined : prompt.toolChoice?.required;
  // agy has no setting for it.
  if (required && firstUnanswered < entries.length) {
    const tool = required === true ? 'one of your tools' : `the tool ${required}`;
    entries.at(-1)?.parts.push({ type: 'text', text: `Answer by calling ${tool}.` });
  }
  const list = [...offer].map(([name, { description, inputSchema }]) => ({ name, description, inputSchema }));
  return {
    ...{ id, mode: 'default', policy: onlyClientTools, jsonSchema: prompt.jsonSchema },
    // Clients rewrite a tool's input, so where there is an id, only the user's messages are compared.
    history: { entries, firstUnanswered, asksToGoOn: false, answersMayChange: id === undefined },
    instructions: instructions || undefined,
    tools: { list, lean: true },
    results: new Map(results.map(({ id, parts, isError }) => [id, { content: toContent(parts), isError }])),
    author: identity.isSubagent ? 'agent' : 'user',
    sends: identity.kind === 'aside' ? 'aside' : undefined,
  };
}

/**
 * agy cuts a longer message, and the lean agent has no tool to read it from a file. A message that was refused stays
 * on the client's screen, and must not block those that follow it.
 */
function withinLimit({ entries, firstUnanswered, lastMessage }: Screen): Entry[] {
  if (entries.length === 0) throw badRequest('The request has no message from the user.');
  const kept = [...entries];
  let bytes = 0;
  for (let place = entries.length - 1; place >= firstUnanswered; place--) {
    const entry = entries[place] as Entry;
    const size = textBytes(entry);
    if (bytes + size <= maxMessageBytes) bytes += size;
    else if (place < lastMessage) kept[place] = { ...entry, parts: [leftOut] };
    else {
      const text = `The new message has more than the ${maxMessageBytes} bytes of text that agy takes at a time. Nothing was sent. Take it back, and send it in parts or have a tool read it.`;
      throw new Failure(413, 'too-large', text);
    }
  }
  return kept;
}

const textBytes = ({ parts }: Entry): number =>
  toContent(parts).reduce((sum, part) => sum + (part.type === 'text' ? Buffer.byteLength(part.text) + 1 : 0), 0);
