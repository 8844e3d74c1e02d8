import type { Config, Hooks, PluginInput, PluginOptions } from '@opencode-ai/plugin';
import { permissionTool, providerId, tuiSignal } from '../host.ts';
import { Instance } from '../plugin/instance.ts';
import type { ModelList } from '../plugin/model-list.ts';
import { pluginTools } from '../plugin/plugin-tools.ts';
import {
  onAnswers,
  onDeleted,
  onIdle,
  onMessageForOther,
  onPrompt,
  onSteer,
  onStepByOther,
} from '../plugin/session-events.ts';
import { serveTui, type TuiServer } from '../tui/server/serve-tui.ts';
import { inTui } from './command-line.ts';
import { Commands } from './commands.ts';
import { Facts } from './facts.ts';
import { FinishedCards } from './finished-cards.ts';
import { forOthers } from './for-others.ts';
import { createHost } from './host.ts';
import { dropFailedCompaction, hasUnansweredPrompt, selectedVariant, storedMessages, typedTexts } from './messages.ts';
import { Prompts } from './prompts.ts';
import { register } from './register.ts';
import { addPermissions } from './rules.ts';
import { startEarly } from './start-early.ts';
import { correctSchema, toHostTool } from './tools.ts';
import { TypedSubtasks } from './typed-subtasks.ts';

/** The plugin for OpenCode 1. It runs once for each directory. */
export async function server(input: PluginInput, pluginOptions?: PluginOptions): Promise<Hooks> {
  const { client } = input;
  const prompts = new Prompts(client);
  const commands = new Commands(client);
  const cards = new FinishedCards(client);
  const facts = new Facts(client);
  const subtasks = new TypedSubtasks(client);
  const host = createHost(input, prompts);
  let instance: Instance;
  let models: ModelList | undefined;
  let hasWorked = false;
  let tui: TuiServer | undefined;
  let config: Config = {};
  const tool: Hooks['tool'] = { [permissionTool]: prompts.tool };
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
      commands.register(config, instance);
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
    async 'command.execute.before'(input, { parts }) {
      commands.onCommand(input, parts);
      subtasks.onCommand(input.sessionID, parts);
    },

    async 'chat.message'({ sessionID }, { message, parts }) {
      hasWorked = true;
      await commands.onMessage(instance, message, parts);
      const text = typedTexts({ info: message, parts }).join(' ');
      if (compacted.delete(sessionID)) await dropFailedCompaction(client, sessionID).catch(() => {});
      if (!text) return;
      if (message.model.providerID !== providerId) return onMessageForOther(sessionID);
      const adapter = await instance.adapter();
      if (await subtasks.isTyped(sessionID, text)) adapter.sessions.typedByUser.add(sessionID);
      await onPrompt(adapter, sessionID, text);
      onSteer(sessionID);
    },
    async 'experimental.chat.messages.transform'(_, { messages }) {
      const { sessionID = '' } = messages[0]?.info ?? {};
      const asked = messages.findLast(({ info }) => info.role === 'user')?.info;
      // The hook is not told the model. A summary's can be any, and none needs our lines.
      const isForAgy = asked?.role === 'user' && asked.model.providerID === providerId;
      if (!isForAgy) onStepByOther(sessionID);
      if (summarising.delete(sessionID) || !isForAgy) messages.splice(0, messages.length, ...forOthers(messages));
      else facts.onMessages(sessionID, messages);
    },
    'experimental.session.compacting': async ({ sessionID }) => void summarising.add(sessionID),
    async 'chat.params'(params, { options }) {
      const { sessionID, agent, model, message } = params;
      const isOurs = model.providerID === providerId;
      if (agent === 'title') return;
      if (!isOurs) message.tools = { ...message.tools, [permissionTool]: false };
      else options.facts = await facts.of(params, config);
      if (!isOurs || agent !== 'compaction') return;
      compacted.add(sessionID);
      Object.assign(options, await selectedVariant(client, params));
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
      if (event.type === 'session.idle') {
        subtasks.onIdle(event.properties.sessionID);
        onIdle(event.properties.sessionID, host);
      }
      if (event.type === 'session.deleted') onDeleted(event.properties.info.id);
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
