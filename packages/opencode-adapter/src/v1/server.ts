import type { Config, Hooks, PluginInput, PluginOptions } from '@opencode-ai/plugin';
import type { Adapter } from '../adapter.ts';
import { type CallFacts, type Host, permissionTool, providerId, tuiMessage, tuiSignal } from '../host.ts';
import { discoverModels } from '../models/picker.ts';
import { pluginTools } from '../plugin/plugin-tools.ts';
import { closeHost, openAdapter } from '../plugin/registry.ts';
import { onAnswers, onIdle, onMessageForOther, onPrompt, onSteer } from '../plugin/session-events.ts';
import { providerOn } from '../provider/provider.ts';
import { looksLikeHosts } from '../read-call/host-wording.ts';
import { serveTui, type TuiServer } from '../tui/server/serve-tui.ts';
import { Commands } from './commands.ts';
import { FinishedCards } from './finished-cards.ts';
import { forOthers } from './for-others.ts';
import {
  dropFailedCompaction,
  hasUnansweredPrompt,
  isFromUser,
  type Stored,
  storedMessages,
  typedTexts,
} from './messages.ts';
import { Prompts } from './prompts.ts';
import { register } from './register.ts';
import { correctSchema, noteKey, toHostTool } from './tools.ts';
import { wake } from './wake.ts';

/** The plugin for OpenCode 1. It runs once for each directory. */
export async function server(
  { client, directory, worktree }: PluginInput,
  pluginOptions?: PluginOptions,
): Promise<Hooks> {
  const prompts = new Prompts(client);
  const commands = new Commands(client);
  const cards = new FinishedCards(client);
  const host: Host = {
    version: 1,
    directory,
    worktree,
    asker: (call, callTool) => prompts.fromStream(call, callTool),
    notify(message) {
      if (process.argv[2] === 'run') process.stderr.write(`agy: ${message}\n`);
      else
        client.tui
          .showToast({
            body: { title: 'agy', message, variant: 'warning', duration: Math.max(5000, message.length * 60) },
          })
          .catch(() => {});
    },
    tellTui(message) {
      const properties = { command: tuiMessage + JSON.stringify(message) };
      client.tui.publish({ body: { type: 'tui.command.execute', properties } }).catch(() => {});
    },
    wake: (id) => wake(client, id),
    title: async (id) => (await client.session.get({ path: { id } })).data?.title,
    setTitle: async (id, title) => void (await client.session.update({ path: { id }, body: { title } })),
  };
  let adapter: Adapter;
  let tui: TuiServer | undefined;
  let config: Config = {};
  const tool: Hooks['tool'] = { [permissionTool]: prompts.tool };
  /** What each session's next call will be made from. */
  const shown = new Map<string, Stored>();
  const compacted = new Set<string>();
  const summarising = new Set<string>();

  return {
    async config(loaded) {
      config = loaded;
      const { createProvider: _, ...given } = config.provider?.[providerId]?.options ?? {};
      adapter = openAdapter([pluginOptions, given], host);
      tui = serveTui(adapter);
      // The host reads the tools after the config, on which they depend.
      for (const offered of pluginTools(adapter)) tool[offered.name] = toHostTool(offered, adapter, prompts, client);
      commands.register(config);
      await register(config, adapter, ({ apiKey }: { apiKey?: string }) => {
        if (apiKey) void discoverModels(adapter.chats.engine, apiKey);
        return providerOn(Object.assign(adapter, { connectedKey: apiKey }));
      });
    },
    auth: {
      provider: providerId,
      methods: [{ type: 'api', label: 'Gemini API key' }],
      loader: (read) => noteKey(adapter, read),
    },
    tool,
    'tool.definition': async ({ toolID }, definition) => correctSchema(adapter, toolID, definition),
    'command.execute.before': async (input) => commands.onCommand(input),

    async 'chat.message'({ sessionID }, { message, parts }) {
      await commands.onMessage(adapter, message);
      const text = typedTexts({ info: message, parts }).join(' ');
      if (compacted.delete(sessionID)) await dropFailedCompaction(client, sessionID).catch(() => {});
      if (!text) return;
      if (message.model.providerID !== providerId) return onMessageForOther(sessionID);
      await onPrompt(adapter, sessionID, text);
      onSteer(sessionID);
    },
    async 'experimental.chat.messages.transform'(_, { messages }) {
      const { sessionID = '' } = messages[0]?.info ?? {};
      const asked = messages.findLast(({ info }) => info.role === 'user')?.info;
      // The hook is not told the model. A summary's can be any, and none needs our lines.
      const isForAgy = asked?.role === 'user' && asked.model.providerID === providerId;
      if (summarising.delete(sessionID) || !isForAgy) messages.splice(0, messages.length, ...forOthers(messages));
      shown.set(sessionID, messages);
    },
    'experimental.session.compacting': async ({ sessionID }) => void summarising.add(sessionID),
    async 'chat.params'({ sessionID, agent, model, message }, { options }) {
      const isOurs = model.providerID === providerId;
      if (agent === 'title') return;
      if (!isOurs) message.tools = { ...message.tools, [permissionTool]: false };
      // At a compaction the hook above sees only the part that is summarised.
      const compacts = isOurs && agent === 'compaction';
      const messages = compacts ? await storedMessages(client, sessionID) : shown.get(sessionID);
      if (compacts) compacted.add(sessionID);
      shown.delete(sessionID);
      const agentPrompt = [config.agent?.[agent]?.prompt, message.system].filter(Boolean).join('\n\n');
      if (isOurs)
        options.facts = {
          messageIds: messages?.filter(isFromUser).map(({ info }) => info.id),
          typedTexts: messages?.flatMap(typedTexts).filter(looksLikeHosts),
          agentPrompt,
        } satisfies CallFacts;
    },
    async 'chat.headers'({ agent, model }, { headers }) {
      if (model.providerID === providerId) headers['x-agy-agent'] = agent;
    },
    async 'experimental.compaction.autocontinue'({ sessionID, message }, output) {
      if (message.model.providerID === providerId)
        output.enabled = hasUnansweredPrompt(await storedMessages(client, sessionID));
    },
    async 'tool.execute.after'({ tool, sessionID }, output) {
      if (tool === 'question') onAnswers(sessionID, output.metadata?.answers);
    },
    async event({ event }) {
      cards.onEvent(event);
      if (event.type === 'session.idle') onIdle(event.properties.sessionID, host);
      if (event.type === 'tui.command.execute' && event.properties.command.startsWith(tuiSignal)) {
        await tui?.onSignal(JSON.parse(event.properties.command.slice(tuiSignal.length))).catch(() => {});
      }
      // The SDK's types still describe older events.
      const { type, properties } = event as { type: string; properties: never };
      if (type === 'permission.asked') prompts.onAsked(properties);
      if (type === 'permission.replied') prompts.onReplied(properties);
    },
    async dispose() {
      tui?.close();
      await Promise.all([cards.stored, closeHost(host, { afterTurns: false })]);
    },
  };
}
