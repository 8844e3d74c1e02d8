import type { Choice, Menu, Shell } from '../shell.ts';

/** `back` returns to the menu that led here, and `done` closes the dialog. */
export type MenuResult = 'back' | 'done';

export type Action = Choice<() => Promise<MenuResult>>;

/** Shows a menu again after each of its actions, until one is done or the user leaves. */
export async function runMenu(shell: Shell, build: () => Promise<Menu<Action['value']>>): Promise<MenuResult> {
  for (;;) {
    const action = await shell.select(await build());
    if (!action) return 'back';
    if ((await action()) === 'done') return 'done';
  }
}
