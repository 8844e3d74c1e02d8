import { pathToFileURL } from 'node:url';
import { AgyError, type Content, oneLine, type Target } from '@opencode-agy/engine';
import type { Part } from './history.ts';

type Pdf = Extract<Part, { type: 'file' }> & { data: string | Uint8Array };

const mimeType = 'application/pdf';
const maxMegabytes = 20;

export const isPdf = (part: Part): part is Pdf =>
  part.type === 'file' && part.mediaType.toLowerCase() === mimeType && !(part.data instanceof URL);

/** Why this PDF is too large to send, if it is. */
export function oversize({ data }: Pdf): string | undefined {
  const megabytes = Buffer.byteLength(data, 'base64') / 1024 / 1024;
  if (megabytes <= maxMegabytes) return undefined;
  return `it is ${Math.ceil(megabytes * 10) / 10} MB, and the limit for a PDF is ${maxMegabytes} MB.`;
}

/** Throws if a new message has a PDF that is too large, since its words alone would get a wrong answer. */
export function checkPdfs(parts: Part[]): void {
  const pdf = parts.filter(isPdf).find(oversize);
  if (!pdf) return;
  const message = `Nothing was sent, because of "${nameOf(pdf)}": ${oversize(pdf)} Undo the message, and attach fewer pages.`;
  throw new AgyError({ kind: 'bad-input', message });
}

/** agy takes no PDF inside a message, so it gets a link to a copy outside the project. */
export function linkTo(pdf: Pdf, stage: Target['stage']): Content {
  const bytes = typeof pdf.data === 'string' ? Buffer.from(pdf.data, 'base64') : Buffer.from(pdf.data);
  return { type: 'resource_link', uri: pathToFileURL(stage(bytes, 'pdf')).href, name: nameOf(pdf), mimeType };
}

const nameOf = ({ filename }: Pdf): string => oneLine(filename || 'attachment.pdf');
