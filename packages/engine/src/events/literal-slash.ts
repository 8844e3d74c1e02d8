import type { Content } from './events.ts';

/** It takes no arguments, so agy would drop whatever follows it in a prompt. */
export const compactCommand = 'compact';

/** The word after a leading slash, which agy would run as a command. */
export function leadingCommand(content: Content[]): string | undefined {
  const first = content.find((part) => part.type === 'text');
  return first && /^\s*\/(\S*)/.exec(first.text)?.[1];
}

/** agy has no escape for a leading slash, so something has to come before it. */
export function asPlainMessage(content: Content[]): Content[] {
  if (leadingCommand(content) === undefined) return content;
  const first = content.find((part) => part.type === 'text');
  return content.map((part) => (first && part === first ? { type: 'text', text: `Message:\n${first.text}` } : part));
}
