import { type Content, oneLine, type Target } from '@opencode-agy/engine';
import type { Part } from './history.ts';
import { isPdf, linkTo, oversize } from './pdfs.ts';

export interface Attachments {
  /** Set when no image can be sent: why, and what to do instead. */
  noImages?: string;
  /** Without it, no PDF can be sent. */
  stagePdf?: Target['stage'];
  notice?(text: string): void;
}

const imageTypes = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const wrongType =
  'agy takes only text, PDFs, and PNG, JPEG, GIF and WebP images. Save it in the project and give agy its path.';
const noLinks = 'it is only a link, and no link is fetched. Attach the file itself.';
const noPdfs = 'agy cannot read a PDF with this model, or with "tools": "opencode". Attach its text instead.';

/** A user's parts as agy takes them. What it cannot take is named to agy, and to the user through `notice`. */
export function toContent(parts: Part[], { noImages, stagePdf, notice }: Attachments = {}): Content[] {
  const leaveOut = (name: string | undefined, reason = wrongType): Content => {
    const file = name ? `"${oneLine(name)}"` : 'An attachment';
    notice?.(`${file} was not sent: ${reason}`);
    return { type: 'text', text: `[${file} was attached, but could not be passed on.]` };
  };
  return parts.map((part): Content => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if (part.type === 'withheld' && part.isLink) return leaveOut(part.filename, noLinks);
    if (part.type === 'withheld' && !stagePdf && /\.pdf$/i.test(part.filename ?? ''))
      return leaveOut(part.filename, noPdfs);
    if (part.type === 'withheld') return leaveOut(part.filename, part.isImage ? noImages : undefined);
    if (isPdf(part))
      return stagePdf && !oversize(part) ? linkTo(part, stagePdf) : leaveOut(part.filename, oversize(part) ?? noPdfs);
    const { data, filename } = part;
    if (data instanceof URL) return leaveOut(filename, noLinks);
    const mimeType = part.mediaType.toLowerCase().replace('image/jpg', 'image/jpeg');
    if (!noImages && imageTypes.includes(mimeType))
      return { type: 'image', mimeType, data: typeof data === 'string' ? data : Buffer.from(data).toString('base64') };
    if (!isText(mimeType)) return leaveOut(filename, mimeType.startsWith('image/') ? noImages : undefined);
    const text = new TextDecoder().decode(typeof data === 'string' ? Buffer.from(data, 'base64') : data);
    return { type: 'text', text: `Attached file: ${filename ?? mimeType}\n\n${text}` };
  });
}

/** The parts as one text, in which a file that is not text is only named. */
export function toText(parts: Part[]): string {
  const textOf = (part: Part): string => {
    const isReadable = part.type === 'text' || (part.type === 'file' && isText(part.mediaType));
    const [content] = isReadable ? toContent([part]) : [];
    if (content?.type === 'text') return content.text;
    return `[attached: ${('filename' in part && part.filename) || ('mediaType' in part && part.mediaType) || 'a file'}]`;
  };
  return parts.map(textOf).join('\n\n');
}

const isText = (mediaType: string): boolean => /^text\/|[/+](json|xml)$/i.test(mediaType);
