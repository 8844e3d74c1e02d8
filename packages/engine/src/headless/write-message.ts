import { fileURLToPath } from 'node:url';
import { checkSize, messageBudget } from '../conversations/conversations.ts';
import type { Content } from '../events/events.ts';
import { answerAs } from '../events/follow-ups.ts';
import { asPlainMessage } from '../events/literal-slash.ts';
import type { Setup } from '../transport/transport.ts';
import { type Guest, pathForAgy } from '../wsl/guest.ts';
import { enforcesSchema, readsSlashCommands } from './build-args.ts';

interface Draft {
  content: Content[];
  setup: Setup;
  instructions?: string;
  guest?: Guest;
  /** Writes a file outside the project, and returns its path. */
  stage(extension: string, data: string | Buffer): string;
}

/** A message as the one text that headless agy takes, and the image files that it points to. */
export function writeMessage({ content, setup, instructions, stage, guest }: Draft): {
  text: string;
  images: string[];
} {
  const named = (path: string): string => pathForAgy(path, guest);
  const images = content.flatMap((part) =>
    part.type === 'image'
      ? stage(/^image\/(\w+)/.exec(part.mimeType)?.[1] ?? 'png', Buffer.from(part.data, 'base64'))
      : [],
  );
  // agy cuts a long message at its end, where the user's own words are.
  const fits = checkSize(content) + Buffer.byteLength(instructions ?? '') <= messageBudget;
  const preface = [
    instructions && (fits ? instructions : `Read and follow the instructions in ${named(stage('txt', instructions))}`),
    ...images.map(
      (path) => `The user attached an image. View it with your file tool before you answer: ${named(path)}`,
    ),
    ...content.map(
      (part) =>
        part.type === 'resource_link' &&
        `The user attached "${part.name}". Read it with your file tool before you answer: ${named(fileURLToPath(part.uri))}`,
    ),
  ];
  const parts = [
    ...preface.flatMap((text): Content[] => (text ? [{ type: 'text', text }] : [])),
    ...content,
    ...(setup.jsonSchema && !enforcesSchema(setup) ? answerAs(setup.jsonSchema) : []),
  ];
  const safe = readsSlashCommands(setup) && !setup.command ? asPlainMessage(parts) : parts;
  return { text: safe.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n'), images };
}
