import type { Plugin } from '@opencode/plugin';
import { hasOwnCost, merge, namedModels, providerOptions, readHostConfigs } from '../config/host-config.ts';
import { cardTool, type Host, providerId, wakeText } from '../host.ts';
import { Instance } from '../plugin/instance.ts';
import { onAnswers, onDeleted, onIdle, onPrompt, onSteer, onStepByOther } from '../plugin/session-events.ts';
import { providerOn } from '../provider/provider.ts';
import { agyRpc } from '../tui/rpc.ts';
import { serveTui } from '../tui/server/serve-tui.ts';
import { addCardTool } from './card-tool.ts';
import { addAgyCommands, addCommands } from './commands.ts';
import { factsOf, pendingOf, pluginNotices } from './facts.ts';
import { forOthers } from './for-others.ts';
import { Prompts } from './prompts.ts';
import { dropCosts, register } from './register.ts';
import { forgetSkillPaths } from './skill-paths.ts';
import { addTools } from './tools.ts';
import { watchTypedSubtasks } from './typed-subtasks.ts';

const ours = { providerID: providerId };

/** The plugin for OpenCode 2. It runs once for each directory. */
export async function setup(context: Plugin.Context): Promise<Plugin.Cleanup> {
  const { directory, project } = context.location;
  const { session } = context;
  const prompts = new Prompts(context);
  const rpc = await context.rpc.register(agyRpc, { signal: async (signal): Promise<object> => tui.onSignal(signal) });
  const host: Host = {
    version: 2,
    directory,
    worktree: project.directory,
    asker: ({ sessionId = '', agent = '' }) => prompts.asker({ sessionID: sessionId, agent }),
    notify: (text, sessionId = '') => void rpc.events.emit('notice', { text, sessionId }).catch(() => {}),
    tellTui: (message) => void rpc.events.emit('message', { ...message }).catch(() => {}),
    async wake(sessionID) {
      const { model, revert } = await session.get({ sessionID });
      // A new message would make an undo final.
      if (revert || model?.providerID !== providerId) return false;
      const description = 'agy has news from its background work';
      await session.synthetic({ sessionID, text: wakeText, description, delivery: 'queue', resume: true });
      return true;
    },
    hasUndone: async (sessionID) => Boolean((await session.get({ sessionID })).revert),
    prices: async () => (await import('../models/host-prices.ts')).toPriceList(models.catalogue()),
    title: async (sessionID) => (await session.get({ sessionID })).title,
    setTitle: async (sessionID, title) => void (await session.update({ sessionID, title })),
  };
  // The host shows a plugin `provider.agy.options` only after the models are registered, which needs them.
  const configs = readHostConfigs(directory);
  const instance = new Instance([context.options, configs.map(providerOptions).reduce(merge, {})], host);
  const tui = serveTui(() => instance.adapter());
  const models = await register(context, instance, configs.flatMap(namedModels));
  if (configs.some(hasOwnCost)) await dropCosts(context);
  await prompts.install();
  await addTools(context, instance, prompts);
  const refreshCommands = await addAgyCommands(context, instance);
  await addCommands(context, instance, prompts);
  await addCardTool(context);

  await context.aisdk.hook(
    'sdk',
    (request) => {
      instance.connectedKey = request.options.apiKey;
      if (instance.connectedKey) void models.list.discover();
      const forModel = new Instance([context.options, request.options], host);
      forModel.connectedKey = instance.connectedKey;
      // The instance's own adapter tells the model list of changes.
      request.sdk = providerOn(instance.adapter().then(() => forModel.adapter()));
    },
    ours,
  );
  await session.hook(
    'model.request',
    ({ headers, kind, agent }) => {
      Object.assign(headers, { 'x-agy-kind': kind, 'x-agy-agent': agent });
    },
    ours,
  );
  await session.hook(
    'retry',
    (failure) => {
      failure.decision = { retry: false };
    },
    ours,
  );
  let hasNamedPlugins = false;
  await session.hook('context', async (request) => {
    if (request.model.providerID !== providerId) return onStepByOther(request.sessionID);
    const facts = await factsOf(context, request);
    request.options.facts = facts;
    if (hasNamedPlugins) return;
    hasNamedPlugins = true;
    facts.pluginNotices = await pluginNotices(context);
  });
  await session.hook('compaction', async (request) => {
    if (request.model.providerID !== providerId) return;
    // The call for the summary has other messages than these.
    request.options.facts = { ...(await factsOf(context, request)), promptIds: undefined, pending: pendingOf(request) };
  });
  for (const kind of ['context', 'compaction', 'generate'] as const)
    await session.hook(kind, async (request) => {
      if (request.model.providerID === providerId) return;
      delete request.tools[cardTool];
      request.messages = await forOthers(context, request);
    });
  const isTypedSubtask = await watchTypedSubtasks(context);
  await session.hook('prompt', async ({ sessionID, prompt }) => {
    const chat = await session.get({ sessionID });
    if (chat.model?.providerID !== providerId) return;
    const adapter = await instance.adapter();
    if (await isTypedSubtask(chat, prompt.text)) adapter.sessions.typedByUser.add(sessionID);
    await onPrompt(adapter, sessionID, prompt.text);
  });
  await context.tool.hook('execute.after', (run) => {
    if (run.tool === 'question' && run.status === 'completed') onAnswers(run.sessionID, run.result.metadata?.answers);
  });

  const listening = new AbortController();
  listen(context, host, refreshCommands, listening.signal).catch(() => {});
  return async () => {
    listening.abort();
    tui.close();
    await models.close();
    // A reload leaves the old instance's stream running. If the host is exiting instead, our exit hook ends agy.
    await instance.close({ afterTurns: true });
  };
}

async function listen(context: Plugin.Context, host: Host, afterTurn: () => void, signal: AbortSignal): Promise<void> {
  for await (const event of context.event.subscribe({ signal })) {
    switch (event.type) {
      case 'session.inbox.enqueued':
        // A queued message, such as "then commit", is meant to wait for all of agy's work.
        if (event.data.item.type === 'user' && event.data.item.delivery === 'steer') onSteer(event.data.sessionID);
        break;
      case 'session.deleted':
        onDeleted(event.data.sessionID);
        break;
      case 'skill.updated':
        forgetSkillPaths(context);
        break;
      case 'session.execution.succeeded':
      case 'session.execution.failed':
      case 'session.execution.interrupted':
        onIdle(event.data.sessionID, host);
        afterTurn();
    }
  }
}
