import type { Part } from '@opencode-agy/chat';
import type { Item, Prompt } from '../format/format.ts';

/** About what Gemini counts for an image, whatever its size in bytes. */
const imageCharacters = 4 * 1100;

export const estimateTokens = (characters: number): number => Math.ceil(characters / 4);

/** An estimate, since agy counts only what it has answered. */
export function countTokens({ items, tools }: Prompt): number {
  const ofTools = tools.map(
    ({ name, description = '', inputSchema }) => name.length + description.length + size(inputSchema),
  );
  return estimateTokens(sum(items.map(itemSize)) + sum(ofTools));
}

function itemSize(item: Item): number {
  if (item.type === 'call') return item.name.length + size(item.input);
  return 'text' in item ? item.text.length : sum(item.parts.map(partSize));
}

const partSize = (part: Part): number => (part.type === 'text' ? part.text.length : imageCharacters);
const size = (value: unknown): number => JSON.stringify(value ?? '').length;
const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);
