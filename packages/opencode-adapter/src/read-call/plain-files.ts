import type { LanguageModelV3FilePart, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { AgyError } from '@opencode-agy/engine';

/** AI SDK 7 turns a file's data into the older form, except for these two kinds, which it passes on as they are. */
type NewerData = { type: 'text'; text: string } | { type: 'reference' };

/** The prompt with every file as bytes, base64 or a URL. */
export const withPlainFiles = (prompt: LanguageModelV3Prompt): LanguageModelV3Prompt =>
  prompt.map((message) =>
    message.role === 'user'
      ? { ...message, content: message.content.map((part) => (part.type === 'file' ? plainFile(part) : part)) }
      : message,
  );

function plainFile(part: LanguageModelV3FilePart): LanguageModelV3FilePart {
  const data = part.data as LanguageModelV3FilePart['data'] | NewerData;
  if (typeof data === 'string' || !('type' in data)) return part;
  if (data.type === 'text') return { ...part, mediaType: 'text/plain', data: Buffer.from(data.text) };
  const what = 'agy cannot read a file that was uploaded to a provider';
  throw new AgyError({ kind: 'bad-input', what, fix: "Pass the file's data in place of the reference." });
}
