import type { Plugin } from '@opencode/plugin';
import type { SessionContext } from '@opencode/plugin/promise/session';
import type { Part } from '@opencode-agy/chat';
import { type CallFacts, pluginId } from '../host.ts';
import { looksLikeHosts } from '../read-call/host-wording.ts';
import { skillPaths } from './skill-paths.ts';

type Message = SessionContext['messages'][number];

const stockAgents = /^You are (an AI agent running in OpenCode|a file search specialist)/;

const modelPart = /^# Your Model(\n- .*)*/;
const worktreePart = /^When you create a worktree outside the current working directory.*/;

export async function factsOf(context: Plugin.Context, request: SessionContext): Promise<CallFacts> {
  const { sessionID, agent, system, messages } = request;
  const sources = system.flatMap(
    ({ metadata }) =>
      (metadata?.experimental as { instructions?: { key: string; text: string }[] })?.instructions ?? [],
  );
  const agentPrompt = (await context.agent.get({ agentID: agent })).data.system ?? '';
  const messageIds = messages.flatMap(({ role, id }) => (role === 'user' && id ? id : []));
  return {
    messageIds,
    typedTexts: await typedTexts(context, sessionID, messages),
    agentPrompt: stockAgents.test(agentPrompt) ? '' : agentPrompt,
    skillPaths: await skillPaths(context),
    instructionFiles: sources.find(({ key }) => key === 'core/instructions')?.text ?? '',
    mentions: mentionsOf(messages.findLast(({ role, metadata }) => role === 'user' && metadata)),
    // The host reads these two once the plugins after this one have had their turn.
    get promptIds() {
      const stored = new Set(messageIds);
      const users = request.messages.filter(({ role }) => role === 'user' || role === 'system');
      return users.map(({ id = '' }) => (stored.delete(id) ? id : null));
    },
    get pluginPrompt() {
      return addedToSystem(request.system, sources);
    },
  };
}

const mentionsOf = (message?: Message): string[] | undefined =>
  (message?.metadata?.agents as { name: string }[] | undefined)?.map(({ name }) => name);

/** The host's own parts are the agent's prompt, the model's name after it, the instructions and a word on worktrees. */
function addedToSystem(system: SessionContext['system'], sources: { text: string }[]): string {
  const agentPart = Math.max(0, system.findIndex(({ text }) => modelPart.test(text)) - 1);
  const added = system.map(({ text, metadata }, place) => {
    if (place === agentPart) return '';
    const hosts = metadata?.experimental ? sources.map((source) => source.text) : [modelPart, worktreePart];
    return hosts.reduce<string>((rest, own) => rest.replace(own, ''), text).trim();
  });
  return added.filter(Boolean).join('\n\n');
}

export async function pluginNotices({ plugin }: Plugin.Context): Promise<string[] | undefined> {
  const specs = (await plugin.list()).data.flatMap(({ id, source, state }) => {
    if (id === pluginId || state.status !== 'active') return [];
    return (source.type === 'package' && source.target) || (source.type === 'local' && source.path) || [];
  });
  return specs.length > 0 ? (await import('../plugin/other-plugins.ts')).skippedHooks(2, specs) : undefined;
}

/** By message id. The host gives its own messages the user's role too, and only the stored ones tell them apart. */
const isTyped = new Map<string, boolean>();

async function typedTexts(context: Plugin.Context, sessionID: string, messages: Message[]): Promise<string[]> {
  const doubtful = messages.flatMap(({ role, id, content }) =>
    content.flatMap((part) =>
      role === 'user' && id && part.type === 'text' && looksLikeHosts(part.text) ? { id, text: part.text } : [],
    ),
  );
  if (doubtful.some(({ id }) => !isTyped.has(id))) {
    const stored = await context.session.context({ sessionID });
    for (const { id } of doubtful)
      isTyped.set(
        id,
        stored.some((message) => message.id === id && message.type === 'user'),
      );
  }
  // Only the first part is typed: the host adds a text for an attachment that the model cannot take.
  const firstTexts = new Set(messages.map(({ content: [first] }) => first?.type === 'text' && first.text));
  return doubtful.flatMap(({ id, text }) => (isTyped.get(id) && firstTexts.has(text) ? text : []));
}

/** An automatic compaction keeps only the text of a waiting prompt, and the call for the summary does not have it. */
export function pendingOf({ messages }: SessionContext): CallFacts['pending'] {
  const waiting = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant' || role === 'tool') + 1);
  return waiting.flatMap(({ role, id, content }) =>
    role === 'user' && id ? { id, parts: content.flatMap(toUserPart) } : [],
  );
}

function toUserPart(part: Message['content'][number]): Part | [] {
  if (part.type === 'text')
    return /^<(system-reminder|conversation-checkpoint)>/.test(part.text) ? [] : { type: 'text', text: part.text };
  if (part.type !== 'media') return [];
  const { source } = part.media;
  if (source.type !== 'base64' && source.type !== 'bytes') return [];
  const data = source.type === 'base64' ? source.data : Buffer.from(source.data).toString('base64');
  return { type: 'file', mediaType: source.mediaType, filename: part.filename, data };
}
