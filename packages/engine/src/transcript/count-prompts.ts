import { statSync } from 'node:fs';
import { orUndefined } from '../errors/or-undefined.ts';
import { locateTranscripts } from './agy-folder.ts';
import { parseRow } from './parse-row.ts';
import { linesFromEnd, readTranscript } from './read-transcript.ts';

/** The length of a conversation's transcript in bytes, which marks a place in it. */
export function transcriptEnd(agyDir: string, id: string): number {
  const [path] = locateTranscripts(agyDir, id);
  return (path && orUndefined(() => statSync(path).size)) || 0;
}

/** How many prompts agy has stored after that place. Undefined when there is no transcript to say. */
export async function countPromptsAfter(agyDir: string, id: string, place: number): Promise<number | undefined> {
  const [path] = locateTranscripts(agyDir, id);
  if (!path || transcriptEnd(agyDir, id) === 0) return undefined;
  const steps = new Set<number>();
  try {
    for await (const lines of linesFromEnd(path, place))
      for (const row of lines.map(parseRow)) if (row?.isPrompt) steps.add(row.step);
  } catch {
    return undefined;
  }
  // In a format that we cannot read, finding none proves nothing.
  return steps.size > 0 || (await readTranscript(agyDir, id, { limit: 1 })).length > 0 ? steps.size : undefined;
}
