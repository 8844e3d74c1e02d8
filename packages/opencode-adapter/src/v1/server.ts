import type { Config, Hooks, PluginInput, PluginOptions } from '@opencode-ai/plugin';
import { type CallFacts, permissionTool, providerId, tuiSignal } from '../host.ts';
import { Instance } from '../plugin/instance.ts';
import type { ModelList } from '../plugin/model-list.ts';
import { pluginTools } from '../plugin/plugin-tools.ts';
import { onAnswers, onIdle, onMessageForOther, onPrompt, onSteer } from '../plugin/session-events.ts';
import { looksLikeHosts } from '../read-call/host-wording.ts';
import { serveTui, type TuiServer } from '../tui/server/serve-tui.ts';
import { inTui } from './command-line.ts';
import { Commands } from './commands.ts';
import { FinishedCards } from './finished-cards.ts';
import { forOthers } from './for-others.ts';
import { createHost } from './host.ts';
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
import { addPermissions } from './rules.ts';
import { startEarly } from './start-early.ts';
import { correctSchema, toHostTool } from './tools.ts';

/** The plugin for OpenCode 1. It runs once for each directory. */
export async function server(input: PluginInput, pluginOptions?: PluginOptions): Promise<Hooks> {
  const { client } = input;
  const prompts = new Prompts(client);
  const commands = new Commands(client);
  const cards = new FinishedCards(client);
  const host = createHost(input, prompts);
  let instance: Instance;
  let models: ModelList | undefined;
  let hasWorked = false;
  let tui: TuiServer | undefined;
  let config: Config = {};
  const tool: Hooks['tool'] = { [permissionTool]: prompts.tool };
  /** What each session's next call will be made from. */
  const shown = new Map<string, Stored>();
  const compacted = new Set<string>();
  const summarising = new Set<string>();

  /** The host reads its config again only by starting over, which would end whatever a chat has left running. */
  async function showLateModels(): Promise<void> {
    if (!inTui) return;
    // The TUI is waiting for the same, and should get its answer first.
    await client.config.providers();
    if (hasWorked) host.notify('agy has listed its models. Restart OpenCode to see them all.');
    else await client.instance.dispose();
  }

  return {
    async config(loaded) {
      config = loaded;
      const { createProvider: _, ...given } = config.provider?.[providerId]?.options ?? {};
      instance = new Instance([pluginOptions, given], host);
      tui = serveTui(() => instance.adapter());
      // The host reads the tools after the config, on which they depend.
      for (const offered of pluginTools(instance)) tool[offered.name] = toHostTool(offered, instance, prompts, client);
      commands.register(config);
      addPermissions(config);
      models = await register(config, instance, () => void showLateModels().catch(() => {}));
      startEarly(config, instance);
    },
    auth: {
      provider: providerId,
      methods: [{ type: 'api', label: 'Gemini API key' }],
      // The provider itself gets the key only once a chat uses an agy model.
      async loader(read) {
        const auth = await read();
        instance.connectedKey = 'key' in auth ? auth.key : undefined;
        if (models?.startedWithoutList) void models.discover();
        return {};
      },
    },
    tool,
    'tool.definition': async ({ toolID }, definition) => correctSchema(instance, toolID, definition),
    'command.execute.before': async (input) => commands.onCommand(input),

    async 'chat.message'({ sessionID }, { message, parts }) {
      hasWorked = true;
      await commands.onMessage(instance, message);
      const text = typedTexts({ info: message, parts }).join(' ');
      if (compacted.delete(sessionID)) await dropFailedCompaction(client, sessionID).catch(() => {});
      if (!text) return;
      if (message.model.providerID !== providerId) return onMessageForOther(sessionID);
      await onPrompt(await instance.adapter(), sessionID, text);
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
      hasWorked ||= event.type === 'session.status';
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
      models?.close();
      await Promise.all([cards.stored, instance?.close({ afterTurns: false })]);
    },
  };
}
