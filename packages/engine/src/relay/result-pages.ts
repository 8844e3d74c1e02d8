import type { ToolResult } from '../events/events.ts';
import { resultTool } from './tool-list.ts';

/** agy cuts the middle out of a result over 10,240 bytes. */
const pageBytes = 9400;
const maxMegabytes = 20;

export const success = (text: string): ToolResult => ({ content: [{ type: 'text', text }], isError: false });
export const failure = (text: string): ToolResult => ({ ...success(text), isError: true });

/** One page of a result, counted from 1. */
export type Pages = (page: number) => ToolResult;

/** `id` is what the model asks for the later pages with. */
export function paginate(id: string, result: ToolResult): Pages {
  const texts = result.content.flatMap((part) => (part.type === 'text' ? part.text : []));
  const images = result.content.filter((part) => part.type === 'image');
  const sizes = [...texts.map((text) => Buffer.byteLength(text)), ...images.map(({ data }) => data.length * 0.75)];
  const megabytes = sizes.reduce((sum, size) => sum + size, 0) / 1024 / 1024;
  if (megabytes > maxMegabytes) {
    const text = `The tool ran, but its result is ${megabytes.toFixed(1)} MB, and the limit is ${maxMegabytes} MB. Ask for less at a time.`;
    return () => failure(text);
  }

  const bytes = Buffer.from(texts.join('\n'));
  const pages = Math.ceil(bytes.length / pageBytes);
  if (pages <= 1) return () => result;
  const { isError } = result;
  // Back to the first byte of a character.
  const boundary = (at: number): number => (((bytes[at] ?? 0) & 0xc0) === 0x80 ? boundary(at - 1) : at);
  return (page) => {
    if (!Number.isInteger(page) || page < 1 || page > pages) return failure(`This result has pages 1 to ${pages}.`);
    const text = bytes.toString('utf8', boundary((page - 1) * pageBytes), boundary(page * pageBytes));
    const next =
      page < pages ? `For the rest, call ${resultTool} with id "${id}" and page ${page + 1}.` : 'This is the end.';
    const footer = `[Page ${page} of ${pages}. ${next}]`;
    return { isError, content: [{ type: 'text', text: `${text}\n${footer}` }, ...(page === 1 ? images : [])] };
  };
}
