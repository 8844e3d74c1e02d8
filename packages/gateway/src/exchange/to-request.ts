import { type ChatRequest, type Part, type Policy, toContent } from '@opencode-agy/chat';
import { AgyError, asPlainMessage, checkSize } from '@opencode-agy/engine';
import { badRequest, Failure } from '../format/failure.ts';
import type { Prompt } from '../format/format.ts';
import { chatId, isAgentChat } from './chat-id.ts';
import type { Identity } from './identify.ts';
import type { Offer } from './offer-tools.ts';
import type { Screen } from './read-screen.ts';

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

/** A tool's name, or true for any. The demand travels with a new message or a result, and so needs one. */
export const requiredTool = ({ toolChoice }: Prompt, screen: Screen): string | true | undefined =>
  toolChoice !== 'none' && newestParts(screen) ? toolChoice?.required : undefined;

const newestParts = ({ firstUnanswered, entries, results }: Screen): Part[] | undefined =>
  (entries.slice(firstUnanswered).at(-1) ?? results.at(-1))?.parts;

/** A request in the chat layer's terms. */
export function toRequest(
  prompt: Prompt,
  identity: Identity,
  screen: Screen,
  offer: Offer,
): Omit<ChatRequest, 'model' | 'directory' | 'signal'> {
  const { entries, firstUnanswered, results, instructions } = screen;
  const isAgent = isAgentChat(prompt, identity, screen);
  const id = chatId(identity, screen, isAgent);
  if (entries.length === 0) throw badRequest('The request has no message from the user.');
  checkNewMessage(screen);
  // The client has run its own commands. What is left, such as "/compact", is for the model and not for agy to run.
  for (const entry of entries.slice(firstUnanswered)) entry.parts = asPlainMessage(entry.parts);
  const required = requiredTool(prompt, screen);
  // agy has no setting for it.
  if (required) {
    const tool = required === true ? 'one of your tools' : `the tool ${required}`;
    newestParts(screen)?.push({ type: 'text', text: `Answer by calling ${tool}.` });
  }
  const list = [...offer].map(([name, { description, inputSchema }]) => ({ name, description, inputSchema }));
  return {
    ...{ id, mode: 'default', policy: onlyClientTools, jsonSchema: prompt.jsonSchema },
    // Agents rewrite a tool's input and prune its results, so in their sessions only the user's messages are compared.
    history: { entries, firstUnanswered, asksToGoOn: false, answersMayChange: id === undefined || !isAgent },
    instructions: instructions || undefined,
    tools: { list, lean: true },
    results: new Map(results.map(({ id, parts, isError }) => [id, { content: toContent(parts), isError }])),
    author: identity.isSubagent ? 'agent' : 'user',
    sends: identity.kind === 'aside' ? 'aside' : undefined,
  };
}

function checkNewMessage({ entries, firstUnanswered, lastMessage }: Screen): void {
  const parts = entries.slice(Math.max(firstUnanswered, lastMessage)).flatMap((entry) => entry.parts);
  const content = toContent(parts);
  if (content.some((part) => part.type === 'image' && /[^\w\s+/=-]/.test(part.data)))
    throw badRequest("An image's data is not base64.");
  try {
    // The chat layer checks only the last entry, and one message can be several.
    checkSize(content, true);
  } catch (error) {
    throw new Failure(413, 'too-large', (error as Error).message);
  }
}
