type Typed = { type: string };

const isText = (part: Typed): part is Typed & { text: string } => part.type === 'text';

/** It takes no arguments, so agy would drop whatever follows it in a prompt. */
export const compactCommand = 'compact';

/** The word after a leading slash, which agy would run as a command. */
export function leadingCommand(content: Typed[]): string | undefined {
  const first = content.find(isText);
  return first && /^\s*\/(\S*)/.exec(first.text)?.[1];
}

/** agy has no escape for a leading slash, so something has to come before it. */
export function asPlainMessage<Part extends Typed>(content: Part[]): Part[] {
  if (leadingCommand(content) === undefined) return content;
  const first = content.find(isText);
  return content.map((part) => (part === first && isText(part) ? { ...part, text: `Message:\n${part.text}` } : part));
}
