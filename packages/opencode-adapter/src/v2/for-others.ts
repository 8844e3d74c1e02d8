import type { Plugin } from '@opencode/plugin';
import type { SessionContext } from '@opencode/plugin/promise/session';
import { callIdPrefix, providerId } from '../host.ts';
import { type PastCall, toModelSteps } from '../write-parts/past-steps.ts';

type Message = SessionContext['messages'][number];
type Tools = SessionContext['tools'];
type Part = Message['content'][number];
type Text = Extract<Part, { type: 'text' }>;
type Call = Extract<Part, { type: 'tool-call' }>;
type Result = Extract<Part, { type: 'tool-result' }>;

/** The chat as another provider is to read it. agy's reasoning is left out, and with it our own lines. */
export async function forOthers({ session }: Plugin.Context, request: SessionContext): Promise<Message[]> {
  const { sessionID, messages, tools } = request;
  if (!messages.some(({ content }) => content.some(mayBeAgys))) return messages;
  // The request does not say which model wrote a message.
  const stored = await session.context({ sessionID });
  const ids = new Set<string | undefined>(
    stored.flatMap((message) =>
      message.type === 'assistant' && message.model.providerID === providerId ? message.id : [],
    ),
  );
  const rewritten: Message[] = [];
  const run: Message[] = [];
  for (const message of messages) {
    if (ids.has(message.id) || (message.role === 'tool' && run.length > 0)) run.push(message);
    else rewritten.push(...rewrite(run.splice(0), tools), message);
  }
  return [...rewritten, ...rewrite(run, tools)];
}

const isOurs = (part: Call): boolean => part.id.startsWith(callIdPrefix);

/** The host passes on another model's reasoning without its metadata. */
const mayBeAgys = (part: Part): boolean =>
  part.type === 'reasoning' ? !part.providerMetadata : part.type === 'tool-call' && isOurs(part);

function rewrite(run: Message[], tools: Tools): Message[] {
  const all = run.flatMap(({ content }): readonly Part[] => content);
  const results = new Map(all.flatMap((part) => (part.type === 'tool-result' ? [[part.id, part]] : [])));
  const parts = all.flatMap((part): Text | Call | [] => {
    if (part.type === 'text') return part.text.trim() ? part : [];
    if (part.type !== 'tool-call' || (part.name === 'todowrite' && !tools.todowrite)) return [];
    const [call, result] = asHostCall(part, results.get(part.id), tools);
    results.set(part.id, result);
    return call;
  });
  const callOf = (part: Part): PastCall | undefined =>
    part.type === 'tool-call'
      ? { name: part.name, input: part.input, error: errorOf(results.get(part.id)) }
      : undefined;
  return toModelSteps(parts, callOf).flatMap((content) => {
    const answers = content.flatMap((part) => (part.type === 'tool-call' && results.get(part.id)) || []);
    const step: Message = { role: 'assistant', content };
    return answers.length > 0 ? [step, { role: 'tool', content: answers }] : step;
  });
}

/** Providers take a call that one of them ran for one of their own tools, and refuse it or drop it. */
function asHostCall(card: Call, stored: Result | undefined, tools: Tools): [Call, Result] {
  const { id } = card;
  const pair = (name: string, input: unknown, result = stored?.result): [Call, Result] => [
    { type: 'tool-call', id, name, input },
    { type: 'tool-result', id, name, result: result ?? { type: 'error', value: 'It has no result.' } },
  ];
  const { timeout, limit, ...input } = card.input as Record<string, unknown>;
  if (timeout === 'none' || limit === 'none') return pair(card.name, input);
  // Chats of version 0.1.0 show an edit as a call of a helper tool.
  if (card.name === 'apply_patch' && !tools.apply_patch)
    return pair('edit', { path: input.file }, { type: 'text', value: input.patch });
  return pair(card.name, card.input);
}

const errorOf = (stored?: Result): string | undefined =>
  stored?.result.type === 'error'
    ? (stored.result.value as { error?: { message?: string } }).error?.message
    : undefined;
