import type { Entry, Summary } from './history.ts';
import { allItems, answerItems, frame, framingBytes, type Item, toLine, userItem } from './record.ts';

export interface SeedSource {
  lead: string;
  summary?: Summary;
  entries: Entry[];
  /** In UTF-8 bytes. */
  budget: number;
  /** Writes a file for agy to read, and returns its path. Missing when agy has no tool to read one. */
  stage?(text: string): string;
}

const toolBytes = 2000;

/** Earlier turns as one text. What does not fit whole is shortened, and all of it is staged as a file. */
export function writeSeed({ lead, summary, entries, budget, stage }: SeedSource): { text: string; isWhole: boolean } {
  const lines = Array.from(allItems(summary, entries), toLine);
  const room = budget - framingBytes;
  if (lines.reduce((bytes, line) => bytes + Buffer.byteLength(line) + 1, 0) <= room)
    return { text: frame(lead, lines), isWhole: true };
  const path = stage?.(lines.join('\n'));
  const pointer = path
    ? ` It is shortened here. When you need what is left out, search the whole of it in ${path}.`
    : '';
  return { text: frame(lead + pointer, shortened(summary, entries, room)), isWhole: false };
}

/** The summary, the opening request, and as many of the newest turns as fit. */
function shortened(summary: Summary | undefined, entries: Entry[], budget: number): string[] {
  let room = budget;
  const itemBytes = Math.max(200, Math.floor(room / (entries.length > 0 ? 4 : 1.1)));
  const take = (items: Item[]): string[] => {
    const lines: string[] = [];
    for (const item of items) {
      const line = withoutMiddle(item, item.role === 'tool' ? Math.min(toolBytes, itemBytes) : itemBytes);
      if (Buffer.byteLength(line) >= room) break;
      room -= Buffer.byteLength(line) + 1;
      lines.push(line);
    }
    return lines;
  };
  const head = take(summary?.text ? [{ role: 'summary', text: summary.text }] : []);
  const opening = take(entries.slice(0, 1).map(userItem));
  const newest: string[] = [];
  let kept = entries.length;
  let isWhole = true;
  for (let place = entries.length - 1; place >= 0 && isWhole; place--) {
    const entry = entries[place] as Entry;
    const request = place > 0 ? take([userItem(entry)]) : [];
    isWhole = place === 0 || request.length > 0;
    if (!isWhole) break;
    const answer = answerItems(entry.answer()).reverse();
    const lines = take(answer);
    newest.push(...lines, ...request);
    isWhole = lines.length === answer.length;
    kept = place;
  }
  const afterSummary = isWhole ? take(answerItems(summary?.answer() ?? []).reverse()).reverse() : [];
  const text = `For lack of room, ${Math.max(0, kept - 1)} turns and some replies are left out here.`;
  return [
    ...head,
    ...afterSummary,
    ...opening,
    ...(isWhole ? [] : [toLine({ role: 'note', text })]),
    ...newest.reverse(),
  ];
}

function withoutMiddle({ role, text }: Item, maxBytes: number): string {
  for (let keep = Math.min(text.length, maxBytes); ; ) {
    const half = Math.floor(keep / 2);
    const shown =
      keep >= text.length
        ? text
        : `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(text.length - half)}`;
    const line = toLine({ role, text: shown });
    const bytes = Buffer.byteLength(line);
    if (bytes <= maxBytes || keep === 0) return line;
    keep = Math.floor((keep * maxBytes * 0.98) / bytes);
  }
}
