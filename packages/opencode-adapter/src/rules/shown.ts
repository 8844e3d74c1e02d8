import { visibleText } from '@opencode-agy/chat';
import type { Need } from '../host.ts';

/** What a need's prompt shows, with nothing in it that a terminal would hide or act on. */
export const shownOf = ({ shown = {} }: Need): Record<string, string> =>
  Object.fromEntries(Object.entries(shown).map(([name, text]) => [name, visibleText(text)]));
