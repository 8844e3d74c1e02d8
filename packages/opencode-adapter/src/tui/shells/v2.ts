import type { Plugin } from '@opencode/plugin/tui';
import { providerId } from '../../host.ts';
import type { Message, Reply } from '../protocol.ts';
import { agyRpc } from '../rpc.ts';
import type { Shell } from '../shell.ts';
import { loadSolid } from '../solid.ts';
import { command, start } from './start.ts';

/** The TUI plugin for OpenCode 2. */
export async function setup(context: Plugin.Context): Promise<Plugin.Cleanup> {
  const { ui, data, client } = context;
  const rpc = client.rpc(agyRpc);
  const locationOf = (sessionId?: string) =>
    (sessionId && data.session.get(sessionId)?.location) || context.location || data.location.default();
  // The host's types leave out `config`.
  const { agent, config }: typeof data.location & { config?: typeof data.location.agent } = data.location;
  let hasDefaults = false;

  const shell: Shell = {
    renderer: context.renderer,
    solid: await loadSolid(),
    colors() {
      const { base, muted, feedback } = context.theme.text;
      return { text: base, muted, warning: feedback.warning.base };
    },
    sessionId() {
      const route = ui.router.current();
      return route.type === 'session' ? route.sessionID : undefined;
    },
    modelId() {
      // Until it has the config and the agents, the host selects the first model that it knows, which may be ours.
      hasDefaults ||= [config, agent].every((fetched) => !fetched || fetched.list(locationOf()));
      const model = ui.model.current();
      return hasDefaults && model?.providerID === providerId ? model.modelID : undefined;
    },
    send: async (signal) => (await rpc.signal({ ...signal }, { location: locationOf(signal.sessionId) })) as Reply,
    select({ title, placeholder, choices: options, search }) {
      const chosen = ui.dialog.select({ title, placeholder, options, search });
      ui.dialog.set({ size: 'large' });
      return chosen;
    },
    show(render, onClose) {
      ui.dialog.show(render, onClose);
      ui.dialog.set({ size: 'large' });
    },
    close: () => ui.dialog.clear(),
    toast: (message, variant) => ui.toast.show({ title: 'agy', message, variant }),
    openChat: (sessionID) => ui.router.navigate({ type: 'session', sessionID }),
    async newChat() {
      const selected = ui.model.current();
      const model = selected && { providerID: selected.providerID, id: selected.modelID, variant: selected.variant };
      const { id } = await client.session.create({ location: locationOf(), model });
      shell.openChat(id);
      return id;
    },
  };

  const plugin = start(shell);
  const { id, title, group, keys, slash } = command;
  const run = (): void => void plugin.openDialog();
  // The host lists an alias as an entry of its own, under its command's title.
  const aliases = slash.aliases.map((name) => ({
    id: `${id}.${name}`,
    title: `Same as /${slash.name}`,
    group,
    slash: { name },
    run,
  }));
  context.keymap.layer(() => ({
    mode: 'global',
    commands: [{ id, title, group, slash: { name: slash.name }, bind: keys.join(','), palette: true, run }, ...aliases],
  }));
  const refetch = (list: Pick<typeof data.location, 'invalidate' | 'sync'>): void => {
    const location = locationOf(shell.sessionId());
    list.invalidate(location);
    list.sync(location).catch(() => {});
  };
  const stops = [
    plugin.stop,
    ui.slot({ append: 'sidebar.content', render: plugin.sidebar }),
    // The host announces a plugin's later `reload()` with no location, and its own TUI passes over such an event.
    data.on('command.updated', ({ location }) => location || refetch(data.location.command)),
    rpc.events.on('message', (event) => plugin.onMessage(event.data as Message)),
    rpc.events.on('notice', (event) => {
      const { text: message, sessionId } = event.data as { text: string; sessionId: string };
      const duration = Math.max(5000, message.length * 60);
      ui.toast.show({ title: 'agy', message, variant: 'warning', duration, sessionID: sessionId || undefined });
    }),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
