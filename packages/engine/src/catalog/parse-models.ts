import { plainText } from '../text/plain-text.ts';
import type { Model } from './families.ts';

// An id alone, or before a tab or a column gap.
const row = /^([a-z][a-z\d.]*(?:-[a-z\d.]+)*)(?:( *\t| {2})\s*(.*))?$/;

/** Reads `agy models` in each shape that it has had, and skips status lines and notices. */
export function parseModels(output: string): Model[] {
  const models = new Map<string, Model>();
  for (const line of plainText(output).split('\n')) {
    const [, id, gap, name] = row.exec(line.trim()) ?? [];
    // Prose has no tabs, and a lone word of it has no hyphen.
    const isId = id && !id.endsWith('.') && (id.includes('-') || gap?.includes('\t'));
    if (isId) models.set(id, { id, name: name?.split('\t')[0]?.trim() || id });
  }
  return [...models.values()];
}
