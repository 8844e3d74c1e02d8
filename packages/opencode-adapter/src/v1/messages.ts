import type { Hooks, PluginInput } from '@opencode-ai/plugin';

type Client = PluginInput['client'];
export type Stored = Parameters<NonNullable<Hooks['experimental.chat.messages.transform']>>[1]['messages'];
export type ToolPart = Extract<Stored[number]['parts'][number], { type: 'tool' }>;

/** The plugin's client has no method for some routes, but can make any request. */
const httpOf = (client: Client): Record<'patch' | 'delete', (request: object) => Promise<unknown>> =>
  Reflect.get(client, '_client');

const urlOf = ({ sessionID, messageID, id }: ToolPart): string =>
  `/session/${sessionID}/message/${messageID}/part/${id}`;

export const deletePart = (client: Client, part: ToolPart): Promise<unknown> =>
  httpOf(client).delete({ url: urlOf(part) });

export const writePart = (client: Client, part: ToolPart): Promise<unknown> =>
  httpOf(client).patch({
    url: urlOf(part),
    headers: { 'content-type': 'application/json' },
    body: part,
  });

export const storedMessages = async (client: Client, id: string): Promise<Stored> =>
  (await client.session.messages({ path: { id } })).data ?? [];

/** Not the marker of a compaction, the turn that the host invents after one, or output that no model sees. */
export const isFromUser = ({ info, parts }: Stored[number]): boolean =>
  info.role === 'user' &&
  parts.some(
    (part) =>
      part.type === 'file' ||
      part.type === 'subtask' ||
      (part.type === 'text' && !part.ignored && !part.metadata?.compaction_continue),
  );

export const typedTexts = ({ info, parts }: Stored[number]): string[] =>
  parts.flatMap((part) =>
    info.role === 'user' && part.type === 'text' && !part.synthetic && !part.ignored ? part.text : [],
  );

export function hasUnansweredPrompt(messages: Stored): boolean {
  const lastPrompt = messages.findLast(isFromUser)?.info.id;
  return !messages.some(({ info }) => info.role === 'assistant' && info.parentID === lastPrompt);
}

/** The host would run a failed compaction again in place of the next prompt, which would then never be answered. */
export async function dropFailedCompaction(client: Client, id: string): Promise<void> {
  const [marker, summary] = (await storedMessages(client, id)).slice(-2);
  const hasFailed = summary?.info.role === 'assistant' && summary.info.summary && summary.info.error;
  if (!hasFailed || !marker?.parts.every((part) => part.type === 'compaction')) return;
  for (const { info } of [summary, marker]) await httpOf(client).delete({ url: `/session/${id}/message/${info.id}` });
}

/** The settings of the effort that the user last sent a message with. The host asks for a summary without one. */
export async function selectedVariant(
  client: Client,
  { sessionID, model }: { sessionID: string; model: { id: string } },
): Promise<object | undefined> {
  const asked = (await storedMessages(client, sessionID)).findLast(isFromUser)?.info;
  if (asked?.role !== 'user' || asked.model.modelID !== model.id) return undefined;
  // The SDK's types know no variants.
  return Reflect.get(model, 'variants')?.[Reflect.get(asked.model, 'variant')];
}
