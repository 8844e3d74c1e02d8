import type { Renderable } from '@opentui/core';
import type { ChatState } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { element } from '../solid.ts';
import { nextChangeMs, sidebarLines } from './sidebar-lines.ts';

/** Empty, and at rest, unless an agy model is selected. `changes` is a signal that the server's news set off. */
export function sidebar(shell: Shell, changes: () => unknown): Renderable {
  const { solid, colors } = shell;
  const [state, setState] = solid.createSignal<ChatState | undefined>(undefined);
  const [now, setNow] = solid.createSignal(Date.now());

  solid.createEffect(() => {
    changes();
    if (!shell.modelId()) return setState(undefined);
    let isCurrent = true;
    solid.onCleanup(() => (isCurrent = false));
    const show = (fresh?: ChatState): void => {
      if (!isCurrent) return;
      setNow(Date.now());
      setState(fresh);
    };
    ask(shell, 'watch').then(show, () => show());
  });

  solid.createEffect(() => {
    const shown = state();
    const delay = shown && nextChangeMs(shown, now());
    if (!delay) return;
    const timer = setTimeout(() => setNow(Date.now()), delay);
    solid.onCleanup(() => clearTimeout(timer));
  });

  return element(solid, 'box', {
    get visible() {
      return state() !== undefined;
    },
    get children() {
      const shown = state();
      if (!shown) return [];
      const heading = element(solid, 'text', { fg: colors().text, children: element(solid, 'b', { children: 'agy' }) });
      const lines = sidebarLines(shown, now());
      return [
        heading,
        ...lines.map(({ text, tone }) => element(solid, 'text', { fg: colors()[tone], children: text })),
      ];
    },
  });
}
