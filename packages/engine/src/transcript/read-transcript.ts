import { open } from 'node:fs/promises';
import { locateTranscripts } from './agy-folder.ts';
import { parseRow, type TranscriptEntry } from './parse-row.ts';

export type { TranscriptEntry } from './parse-row.ts';

const blockSize = 512 * 1024;
const newline = 10;

/** The last `limit` prompts and answers, oldest first. Empty when there is no transcript that may be read. */
export async function readTranscript(
  agyDir: string,
  conversationId: string,
  { limit, app }: { limit: number; app?: string },
): Promise<TranscriptEntry[]> {
  for (const path of locateTranscripts(agyDir, conversationId, app)) {
    const entries = await readTail(path, limit).catch(() => []);
    if (entries.length > 0) return entries;
  }
  return [];
}

async function readTail(path: string, limit: number): Promise<TranscriptEntry[]> {
  const seen = new Set<number>();
  const entries: TranscriptEntry[] = [];
  for await (const lines of linesFromEnd(path)) {
    const rows = lines.flatMap((line) => parseRow(line) ?? []);
    for (const { step, entry } of rows) {
      // Read backwards, the first sight of a step is its last write.
      if (entry && !seen.has(step)) entries.push(entry);
      seen.add(step);
    }
    entries.sort((a, b) => b.step - a.step).splice(limit);
    // Old steps are rewritten among new ones, so a full list is final only when a whole block is older than it.
    const oldest = entries[limit - 1]?.step ?? -1;
    if (rows.length > 0 && rows.every(({ step }) => step < oldest)) break;
  }
  return entries.reverse();
}

/** The lines of a file from byte `start` on, last first, a block at a time. */
export async function* linesFromEnd(path: string, start = 0): AsyncGenerator<Buffer[]> {
  const file = await open(path, 'r');
  try {
    // The end of a line that begins in an earlier block.
    let rest: Buffer[] = [];
    for (let position = (await file.stat()).size; position > start; position -= blockSize) {
      const size = Math.min(position - start, blockSize);
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, position - size);
      const lines: Buffer[] = [];
      let block = buffer.subarray(0, bytesRead);
      for (let cut = block.lastIndexOf(newline); cut >= 0; cut = block.lastIndexOf(newline)) {
        const line = block.subarray(cut + 1);
        lines.push(rest.length > 0 ? Buffer.concat([line, ...rest]) : line);
        rest = [];
        block = block.subarray(0, cut);
      }
      rest.unshift(block);
      yield lines;
    }
    yield [Buffer.concat(rest)];
  } finally {
    await file.close();
  }
}
