import { pastStepLabel } from '@opencode-agy/chat';
import type { PastEntry } from '@opencode-agy/engine';
import { type ImportedMessage, newId } from './chat-file.ts';

/** One message for each prompt, and one for all that answered it. Thoughts and steps go into the reasoning panel. */
export function toMessages(entries: PastEntry[], directory: string): ImportedMessage[] {
  const messages: ImportedMessage[] = [];
  const now = Date.now();
  for (const [place, entry] of entries.entries()) {
    const last = messages.at(-1);
    const role = entry.role === 'user' ? 'user' : 'assistant';
    const parts = partsOf(entry, directory).filter(({ text }) => text);
    // An answer needs a prompt to stand under.
    if (parts.length === 0 || (role === 'assistant' && !last)) continue;
    if (role === 'assistant' && last?.role === role) for (const part of parts) append(last, part);
    else {
      const recent = now - entries.length + place;
      // The chat's next message has to come after these, even if the transcript's clock was ahead.
      const at = Math.min(Math.max(entry.at ?? last?.at ?? recent, (last?.at ?? 0) + 1), recent);
      messages.push({ id: newId('msg', recent), role, at, parts });
    }
  }
  return messages;
}

function partsOf(entry: PastEntry, directory: string): ImportedMessage['parts'] {
  if (entry.role === 'user') return [{ type: 'text', text: entry.text || '(an attachment)' }];
  if (entry.role !== 'assistant') return [{ type: 'reasoning', text: `✗ ${entry.text}` }];
  return [
    { type: 'reasoning', text: entry.thinking ?? '' },
    { type: 'text', text: entry.text },
    { type: 'reasoning', text: entry.steps.map((step) => `▸ ${pastStepLabel(step, directory)}`).join('\n') },
  ];
}

function append({ parts }: ImportedMessage, part: ImportedMessage['parts'][number]): void {
  const last = parts.at(-1);
  if (last?.type === 'reasoning' && part.type === 'reasoning') last.text += `\n${part.text}`;
  else parts.push(part);
}
