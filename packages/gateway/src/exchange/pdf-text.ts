// agy reads a PDF with a tool of its own, and here it has only the client's. So it gets the text.
import type { Part } from '@opencode-agy/chat';
import { oneLine, sha256 } from '@opencode-agy/engine';
import { LRUCache } from 'lru-cache';
import type { Item } from '../format/format.ts';

type Reading = { text: string } | { problem: string };

/** Every later request of a chat brings its PDFs again. */
const readings = new LRUCache<string, Reading, string>({
  maxSize: 32 * 1024 * 1024,
  sizeCalculation: (reading) => 1000 + ('text' in reading ? reading.text.length : 0),
  fetchMethod: (_key, _stale, { context }) => read(context),
});

/** Puts each PDF's text in its place. */
export async function replacePdfs(items: Item[], notice: (text: string) => void): Promise<void> {
  for (const item of items) {
    if (!('parts' in item)) continue;
    for (const [place, part] of item.parts.entries())
      if (part.type === 'file' && part.mediaType === 'application/pdf' && typeof part.data === 'string')
        item.parts[place] = await asText(part.data, part.filename, notice);
  }
}

async function asText(base64: string, filename: string | undefined, notice: (text: string) => void): Promise<Part> {
  const pdf = filename ? `the PDF "${oneLine(filename)}"` : 'a PDF';
  const reading = await readings.forceFetch(sha256(base64), { context: base64 });
  if ('text' in reading) {
    notice(`agy gets only the text of ${pdf}, without its pictures.`);
    return { type: 'text', text: `The text of ${pdf}, without its pictures:\n\n${reading.text}` };
  }
  notice(`agy does not get ${pdf}, which ${reading.problem}. Send its pages as images.`);
  return { type: 'text', text: `[Attached was ${pdf}, which ${reading.problem}, and so could not be passed on.]` };
}

async function read(base64: string): Promise<Reading> {
  // Releases after 1.6 may need Node 22.
  const { extractText, getDocumentProxy } = await import('unpdf');
  try {
    // Its warnings would go to the terminal that the client is drawing on.
    const document = await getDocumentProxy(new Uint8Array(Buffer.from(base64, 'base64')), { verbosity: 0 });
    const { text: pages } = await extractText(document).finally(() => document.loadingTask.destroy());
    if (!pages.join('').trim()) return { problem: 'has no text' };
    return { text: pages.map((page, place) => `[Page ${place + 1}]\n${page}`).join('\n\n') };
  } catch {
    return { problem: 'cannot be read' };
  }
}
