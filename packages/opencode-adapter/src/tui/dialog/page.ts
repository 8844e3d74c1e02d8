import { breakAtSpaces } from '@opencode-agy/engine/break-at-spaces';
import type { KeyEvent, Renderable, ScrollBoxRenderable } from '@opentui/core';
import { messageOf, type Shell, type Tone } from '../shell.ts';
import { element } from '../solid.ts';

interface Page {
  title: string;
  text: string;
  /** Replaces the text when it comes. */
  later?: Promise<string>;
  note?: string;
  /** What Enter does. */
  action?: string;
}

/** Text that scrolls, which neither host's own dialogs do. True when the user chose its action. */
export function showPage(shell: Shell, page: Page): Promise<boolean> {
  const [text, setText] = shell.solid.createSignal(page.text);
  page.later?.then(setText, (error) => setText(messageOf(error)));
  return new Promise((resolve) =>
    shell.show(
      () => drawPage(shell, page, text, () => resolve(page.action !== undefined)),
      () => resolve(false),
    ),
  );
}

function drawPage(shell: Shell, { title, note, action }: Page, text: () => string, onEnter: () => void): Renderable {
  const { solid, renderer, colors } = shell;
  const words = (tone: Tone, children: unknown): Renderable => element(solid, 'text', { fg: colors()[tone], children });
  const row = (props: object, ...children: Renderable[]): Renderable =>
    element(solid, 'box', { flexDirection: 'row', gap: 1, ...props, children });

  // The hosts put a dialog a quarter of the way down.
  const maxHeight = Math.max(3, Math.floor(renderer.height * 0.75) - 8);
  const [height, setHeight] = solid.createSignal(1);
  const [width, setWidth] = solid.createSignal(0);
  // The hosts' own wrapping also breaks at hyphens.
  const content = words('text', () => breakAtSpaces(text(), width()));
  const measured = element<Renderable>(solid, 'box', { flexShrink: 0, paddingRight: 1, children: content });
  measured.onSizeChange = () =>
    queueMicrotask(() => {
      setHeight(measured.height);
      setWidth(measured.width - 1);
    });
  const body = element<ScrollBoxRenderable>(solid, 'scrollbox', {
    get height() {
      return Math.min(height(), maxHeight);
    },
    children: measured,
  });
  // Ahead of the host's keymap, for which the paging keys close the dialog and scroll the chat.
  const onKey = (key: KeyEvent): void => {
    if (key.name === 'return') onEnter();
    else if (key.ctrl || key.meta || !body.handleKeyPress(key)) return;
    key.preventDefault();
    key.stopPropagation();
  };
  renderer.keyInput.prependListener('keypress', onKey);
  // After the host's own timer, which gives the focus back to the prompt when the previous dialog closes.
  const focusing = setTimeout(() => body.focus(), 1);
  solid.onCleanup(() => {
    clearTimeout(focusing);
    renderer.keyInput.off('keypress', onKey);
  });

  const heading = words('text', element(solid, 'b', { children: title }));
  return element(solid, 'box', {
    ...{ paddingLeft: 4, paddingRight: 4, paddingBottom: 1, gap: 1 },
    children: [
      row({ justifyContent: 'space-between' }, heading, words('muted', 'esc')),
      body,
      ...(note ? [words('muted', note)] : []),
      ...(action ? [row({}, words('text', 'enter'), words('muted', action))] : []),
    ],
  });
}
