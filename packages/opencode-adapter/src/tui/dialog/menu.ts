import { breakAtSpaces } from '@opencode-agy/engine/break-at-spaces';
import type { Choice, Menu, Shell } from '../shell.ts';

/** `back` returns to the menu that led here, and `done` closes the dialog. */
export type MenuResult = 'back' | 'done';

export type Action = Choice<() => Promise<MenuResult>>;

/** The columns of a menu's margins and its "esc", over which the hosts would draw a long title. */
const besideTitle = 14;

/** Shows a menu again after each of its actions, until one is done or the user leaves. */
export async function runMenu(shell: Shell, build: () => Promise<Menu<Action['value']>>): Promise<MenuResult> {
  for (;;) {
    const menu = await build();
    const title = breakAtSpaces(menu.title, shell.renderer.width - besideTitle);
    const action = await shell.select({ ...menu, title });
    if (!action) return 'back';
    if ((await action()) === 'done') return 'done';
  }
}
