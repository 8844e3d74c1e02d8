import { convertToBase64 } from '@ai-sdk/provider-utils';
import { type Content, oneLine } from '@opencode-agy/engine';
import { type UserPart, unreadable } from '../read-call/read-history.ts';

const imageTypes = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** A user's parts as agy takes them. What it cannot take is named to agy, and to the user through `notice`. */
export function toContent(parts: UserPart[], imageInput: boolean, notice: (text: string) => void): Content[] {
  const leaveOut = (name: string | undefined, isImage: boolean): Content => {
    const file = name ? `"${oneLine(name)}"` : 'An attachment';
    notice(
      isImage && !imageInput
        ? `${file} was not sent, because the option "imageInput" is false. Set it to true, or describe the image in words.`
        : `${file} was not sent: agy takes only PNG, JPEG, GIF and WebP images inline. Save it in the project and give agy its path.`,
    );
    return { type: 'text', text: `[${file} was attached, but could not be passed on.]` };
  };
  return parts.map((part): Content => {
    if (part.type === 'text') {
      const swapped = unreadable.exec(part.text);
      return swapped ? leaveOut(swapped[1], swapped[2] === 'image') : { type: 'text', text: part.text };
    }
    const mimeType = part.mediaType.toLowerCase().replace('image/jpg', 'image/jpeg');
    if (part.data instanceof URL) return leaveOut(part.filename, false);
    const data = convertToBase64(part.data);
    if (imageInput && imageTypes.includes(mimeType)) return { type: 'image', mimeType, data };
    if (!/^text\/|[/+](json|xml)$/.test(mimeType)) return leaveOut(part.filename, mimeType.startsWith('image/'));
    return {
      type: 'text',
      text: `Attached file: ${part.filename ?? mimeType}\n\n${Buffer.from(data, 'base64').toString()}`,
    };
  });
}
