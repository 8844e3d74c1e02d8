import { stripVTControlCharacters } from 'node:util';
import { withoutKeys } from './secrets.ts';

// Controls other than tab and newline, and the marks that reorder what a terminal shows.
const unsafe = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

/** Text that a terminal shows as it is and does not act on, with no API key in it. */
export const plainText = (text: string): string => withoutKeys(stripVTControlCharacters(text).replace(unsafe, ''));

/** The same, on one line of at most `limit` characters. */
export function oneLine(text: string, limit = 120): string {
  // Cut first, so that a huge payload costs no more than a small one.
  const head = text.trimStart().slice(0, limit * 8);
  const characters = [...plainText(head).replace(/\s+/g, ' ').trim()];
  const whole = characters.length <= limit && head.length < limit * 8;
  return whole ? characters.join('') : `${characters.slice(0, limit - 1).join('')}…`;
}
