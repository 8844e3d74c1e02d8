import { setTimeout as sleep } from 'node:timers/promises';
import type { TuiPluginApi } from '@opencode-ai/plugin/tui';
import { tuiMessage, tuiSignal } from '../../host.ts';
import type { Message, Reply, Signal } from '../protocol.ts';
import type { Menu, Shell } from '../shell.ts';
import { loadSolid } from '../solid.ts';
import { command, start } from './start.ts';
import { followModel } from './v1-model.ts';

const answerMs = 15_000;

/** The TUI plugin for OpenCode 1. */
export async function tui(api: TuiPluginApi): Promise<void> {
  const solid = await loadSolid();
  const { dialog } = api.ui;
  const model = followModel(api, solid);
  const waiting = new Map<string, (reply: Reply) => void>();
  const show = (render: () => unknown, onClose: () => void): void => {
    dialog.replace(render, onClose);
    dialog.setSize('large');
  };

  const shell: Shell = {
    renderer: api.renderer,
    solid,
    colors() {
      const { text, textMuted: muted, warning } = api.theme.current;
      return { text, muted, warning };
    },
    sessionId() {
      const route = api.route.current;
      return route.name === 'session' && 'params' in route ? String(route.params?.sessionID) : undefined;
    },
    modelId: model.id,
    send: (signal) => send(api, waiting, signal),
    select: <Value>({ title, placeholder, choices, search }: Menu<Value>) =>
      new Promise<Value | undefined>((resolve) => {
        const [query, setQuery] = solid.createSignal('');
        const matches = () => (search && query() ? search(query()) : choices);
        const render = () => {
          const options = solid.createMemo(matches);
          return api.ui.DialogSelect<Value>({
            ...{ title, placeholder, skipFilter: search !== undefined, onFilter: setQuery },
            get options() {
              return options();
            },
            onSelect: ({ value }) => resolve(value),
          });
        };
        show(render, () => resolve(undefined));
      }),
    show,
    close: () => dialog.clear(),
    toast: (message, variant) => api.ui.toast({ title: 'agy', message, variant }),
    openChat: (sessionID) => openChat(api, sessionID),
    async newChat() {
      const { data } = await api.client.session.create({}, { throwOnError: true });
      await shell.openChat(data.id);
      return data.id;
    },
  };

  const plugin = start(shell);
  const { id, title, group: category, keys, slash } = command;
  api.keymap.registerLayer({
    commands: [
      {
        name: id,
        title,
        category,
        namespace: 'palette',
        slashName: slash.name,
        slashAliases: slash.aliases,
        run: () => void plugin.openDialog(),
      },
    ],
    bindings: keys.map((key) => ({ key, cmd: id })),
  });
  api.slots.register({
    // Below the host's "Context".
    order: 150,
    slots: { sidebar_content: plugin.sidebar, home_prompt_right: model.probe, session_prompt_right: model.probe },
  });
  api.event.on('tui.command.execute', ({ properties }) => {
    if (!properties.command.startsWith(tuiMessage)) return;
    const message: Message = JSON.parse(properties.command.slice(tuiMessage.length));
    if (message.type === 'reply') waiting.get(message.replyTo)?.(message.reply);
    else plugin.onMessage(message);
  });
  api.lifecycle.onDispose(plugin.stop);
}

/** A chat that loads is drawn over the toast that is up, and over all that replace it. So that toast is ended. */
async function openChat(api: TuiPluginApi, sessionID: string): Promise<void> {
  api.route.navigate('session', { sessionID });
  const deadline = Date.now() + answerMs;
  while (!api.state.session.get(sessionID) && Date.now() < deadline) await sleep(20);
  api.ui.toast({ message: '', duration: 1 });
  await sleep(20);
}

/** Commands go one way only, so the reply is another command that names this one. */
async function send(api: TuiPluginApi, waiting: Map<string, (reply: Reply) => void>, signal: Signal): Promise<Reply> {
  const replyTo = crypto.randomUUID();
  const error = 'The agy plugin does not answer. It must be listed in opencode.json as well as in tui.json.';
  const replied = new Promise<Reply>((resolve) => waiting.set(replyTo, resolve));
  // These two wait for another program.
  const timer = setTimeout(
    () => waiting.get(replyTo)?.({ error }),
    ['usage', 'import'].includes(signal.method) ? 90_000 : answerMs,
  ).unref();
  try {
    const properties = { command: tuiSignal + JSON.stringify({ ...signal, replyTo }) };
    await api.client.tui.publish({ body: { type: 'tui.command.execute', properties } });
    return await replied;
  } finally {
    clearTimeout(timer);
    waiting.delete(replyTo);
  }
}
