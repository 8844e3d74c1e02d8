import type { Config, Hooks, PluginInput } from '@opencode-ai/plugin';
import { type CallFacts, endOfHostPrompt } from '../host.ts';
import { looksLikeHosts } from '../read-call/host-wording.ts';
import { isFromUser, type Stored, storedMessages, typedTexts } from './messages.ts';

type Params = Parameters<NonNullable<Hooks['chat.params']>>[0];
type Message = Stored[number];

/** Gathers what a call to an agy model does not say, from the hooks that come before it. */
export class Facts {
  /** What each session's next call will be made from. Plugins after this one go on changing it. */
  private readonly shown = new Map<string, Stored>();
  private hasNamedPlugins = false;

  constructor(private readonly client: PluginInput['client']) {}

  /** A message's own system text is the last of the host's, and plugins add theirs after it. */
  onMessages(sessionID: string, messages: Stored): void {
    this.shown.set(sessionID, messages);
    for (const { info } of messages) if (info.role === 'user') info.system = `${info.system ?? ''}${endOfHostPrompt}`;
  }

  async of(params: Params, config: Config): Promise<CallFacts> {
    const { sessionID, agent, message } = params;
    const agentPrompt = [config.agent?.[agent]?.prompt, message.system?.replace(endOfHostPrompt, '')];
    const shown = this.shown.get(sessionID);
    this.shown.delete(sessionID);
    // At a compaction the hook above sees only the part that is summarised.
    const compacts = agent === 'compaction';
    const messages = compacts ? await storedMessages(this.client, sessionID) : shown;
    return {
      agentPrompt: agentPrompt.filter(Boolean).join('\n\n'),
      typedTexts: messages?.flatMap(typedTexts).filter(looksLikeHosts),
      messageIds: messages?.filter(isFromUser).map(({ info }) => info.id),
      ...(messages && !compacts && (await this.ofTurn(params, messages, config))),
    };
  }

  private async ofTurn({ sessionID, message, model }: Params, messages: Stored, config: Config): Promise<CallFacts> {
    // `message` is the newest that the host has stored, so any after it is a plugin's.
    const newest = messages.findIndex(({ info }) => info.id === message.id);
    const stored = new Set(messages.slice(0, newest + 1 || undefined).filter(isFromUser));
    const hasTokens = messages.some(({ info }) => info.role === 'assistant' && info.tokens?.output > 0);
    return {
      messageIds: [...stored].map(({ info }) => info.id),
      promptIds: messages.filter(isInPrompt).map((shown) => (stored.has(shown) ? shown.info.id : null)),
      summary: await this.storedSummary(sessionID, messages),
      pluginNotices: await this.pluginNotices(config),
      contextLimit: hasTokens ? undefined : model.limit.context,
    };
  }

  private async storedSummary(id: string, messages: Stored): Promise<string | undefined> {
    const messageID = messages.find(({ info }) => info.role === 'assistant' && info.summary)?.info.id;
    if (!messageID) return undefined;
    const { data } = await this.client.session.message({ path: { id, messageID } });
    return data?.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  }

  private async pluginNotices({ plugin = [] }: Config): Promise<string[] | undefined> {
    if (this.hasNamedPlugins || plugin.length < 2) return undefined;
    this.hasNamedPlugins = true;
    const specs = plugin.map((entry) => (typeof entry === 'string' ? entry : entry[0]));
    return (await import('../plugin/other-plugins.ts')).skippedHooks(1, specs);
  }
}

/** Whether the host makes a user message of it. */
const isInPrompt = ({ info, parts }: Message): boolean =>
  info.role === 'user' &&
  parts.some((part) => {
    if (part.type === 'text') return !part.ignored && part.text !== '';
    if (part.type === 'file') return part.mime !== 'text/plain' && part.mime !== 'application/x-directory';
    return part.type === 'compaction' || part.type === 'subtask';
  });
