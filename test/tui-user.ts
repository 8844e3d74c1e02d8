import { execFileSync } from 'node:child_process';
import type { StartRecord } from '@opencode-agy/agy-sim';
import { type Tui, until } from './harness/index.ts';

/** Each step waits for the screen, because keys that come early would go to the chat's prompt. */
export function userOf(tui: Tui) {
  const gone = async (text: string) => {
    let screen = '';
    const isGone = async () => {
      screen = await tui.screen();
      return !screen.includes(text);
    };
    await until(() => `${text} to leave the screen:\n${screen}`, isGone);
  };
  const search = (text: string) => tui.type(text, / esc\b(.*\n){2,3}.*$/);
  /** Searches in a menu, and takes the first match. */
  async function pick(text: string) {
    await search(text);
    await tui.see(new RegExp(` esc\\b(.*\\n){2,3}.*${text}.*\\n[\\s\\S]*${text}`, 'i'));
    await tui.keys('Enter');
  }
  return {
    gone,
    search,
    pick,
    async send(text: string) {
      await tui.type(text);
      await tui.keys('Enter');
    },
    async act(action: string, menu = 'Conversation ') {
      // OpenCode 2 shows its prompt before its plugins have loaded.
      await until(menu, async () => {
        await tui.keys('M-a');
        return tui.see(menu, 1000).catch(() => undefined);
      });
      await pick(action);
    },
    async back(to: string) {
      await tui.keys('Escape');
      await tui.see(to);
    },
    async leave(text: string) {
      await tui.keys('Escape');
      await gone(text);
    },
    async chooseModel(name: string) {
      await tui.keys('C-x', 'm');
      await tui.see('Select model');
      await pick(name);
      await gone('Select model');
      if (!(await tui.screen()).includes('Select variant')) return;
      await tui.keys('Escape');
      await gone('Select variant');
    },
  };
}

export const tmuxOf = (start: StartRecord | undefined, ...command: string[]) =>
  execFileSync('tmux', ['-S', start?.env.TMUX?.split(',')[0] ?? '', ...command], { encoding: 'utf8' });

export const closePane = (start: StartRecord | undefined) =>
  tmuxOf(start, 'kill-pane', '-t', start?.env.TMUX_PANE ?? '');
