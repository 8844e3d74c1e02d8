import type { Plugin } from '@opencode/plugin';
import type { SessionContext } from '@opencode/plugin/promise/session';
import type { CallFacts } from '../host.ts';
import type { UserPart } from '../read-call/read-history.ts';

type Message = SessionContext['messages'][number];

const stockAgents = /^You are (an AI agent running in OpenCode|a file search specialist)/;

export async function factsOf(
  context: Plugin.Context,
  { agent, system, messages }: SessionContext,
): Promise<CallFacts> {
  const sources = system.flatMap(
    ({ metadata }) =>
      (metadata?.experimental as { instructions?: { key: string; text: string }[] })?.instructions ?? [],
  );
  const agentPrompt = (await context.agent.get({ agentID: agent })).data.system ?? '';
  return {
    messageIds: messages.flatMap(({ role, id }) => (role === 'user' && id ? id : [])),
    agentPrompt: stockAgents.test(agentPrompt) ? '' : agentPrompt,
    instructionFiles: sources.find(({ key }) => key === 'core/instructions')?.text ?? '',
  };
}

/** An automatic compaction keeps only the text of a waiting prompt, and the call for the summary does not have it. */
export function pendingOf({ messages }: SessionContext): CallFacts['pending'] {
  const waiting = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant' || role === 'tool') + 1);
  return waiting.flatMap(({ role, id, content }) =>
    role === 'user' && id ? { id, parts: content.flatMap(toUserPart) } : [],
  );
}

function toUserPart(part: Message['content'][number]): UserPart | [] {
  if (part.type === 'text')
    return /^<(system-reminder|conversation-checkpoint)>/.test(part.text) ? [] : { type: 'text', text: part.text };
  if (part.type !== 'media') return [];
  const { source } = part.media;
  if (source.type !== 'base64' && source.type !== 'bytes') return [];
  const data = source.type === 'base64' ? source.data : Buffer.from(source.data).toString('base64');
  return { type: 'file', mediaType: source.mediaType, filename: part.filename, data };
}
