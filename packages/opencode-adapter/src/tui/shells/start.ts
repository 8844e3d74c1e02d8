import type { Renderable } from '@opentui/core';
import type { Message } from '../protocol.ts';
import { ask, messageOf, type Shell } from '../shell.ts';
import { sidebar } from '../sidebar/sidebar.ts';

export const command = {
  id: 'agy.open',
  title: 'agy session',
  group: 'agy',
  keys: ['alt+a', 'ctrl+alt+a'],
  slash: { name: 'agy-open', aliases: ['agy', 'agy:open'] },
};

/** What a shell connects to its host. */
interface Plugin {
  openDialog(): Promise<void>;
  sidebar(): Renderable;
  onMessage(message: Message): void;
  stop(): void;
}

/** The TUI plugin on either host. It asks nothing until an agy model is selected or the dialog is opened. */
export function start(shell: Shell): Plugin {
  const { createSignal, createRoot } = shell.solid;
  const [changes, setChanges] = createSignal({});
  const report = (error: unknown): void => shell.toast(messageOf(error), 'error');
  let isOpen = false;
  return {
    async openDialog() {
      // A second dialog would close the first, whose menus take that for a step back.
      if (isOpen) return;
      isOpen = true;
      try {
        await (await import('../dialog/main-menu.ts')).mainMenu(shell);
      } catch (error) {
        shell.close();
        report(error);
      }
      isOpen = false;
    },
    sidebar: () => sidebar(shell, changes),
    onMessage(message) {
      if (message.type === 'changed') setChanges({});
      if (message.type === 'progress' && message.sessionId === shell.sessionId()) shell.toast(message.text, 'info');
      if (message.type === 'open' && message.sessionId === shell.sessionId())
        import('../dialog/open.ts').then(({ openUnasked }) => openUnasked(shell)).catch(report);
    },
    stop: createRoot((dispose) => {
      prewarmOnSelection(shell);
      return dispose;
    }),
  };
}

/** When an agy model is picked, and again for each new chat, whose first message uses up the spare session. */
function prewarmOnSelection(shell: Shell): void {
  const { createMemo, createEffect, untrack } = shell.solid;
  const modelId = createMemo(shell.modelId);
  const isHome = createMemo(() => shell.sessionId() === undefined);
  let previous: string | undefined;
  createEffect(() => {
    const wanted = isHome() || modelId() !== previous;
    previous = modelId();
    // The first message explains whatever is wrong.
    if (wanted && previous) untrack(() => ask(shell, 'prewarm')).catch(() => {});
  });
}
