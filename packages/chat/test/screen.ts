import { type AnswerPart, type History, hashParts, type Part } from '../src/index.ts';

/** A user's message, alone or with its answer. */
export type Line = string | Part[] | [string | Part[], string | AnswerPart[]];

const isPair = (line: Line): line is [string | Part[], string | AnswerPart[]] =>
  Array.isArray(line) && (typeof line[0] === 'string' || Array.isArray(line[0]));

export function screen(lines: Line[], more: Partial<History> = {}): History {
  const entries = lines.map((line) => {
    const [said, answer] = isPair(line) ? line : [line, []];
    const parts: Part[] = typeof said === 'string' ? [{ type: 'text', text: said }] : said;
    const answered: AnswerPart[] = typeof answer === 'string' ? [{ type: 'text', text: answer }] : answer;
    return { parts, hash: hashParts(parts), answer: () => answered };
  });
  return {
    entries,
    firstUnanswered: lines.findLastIndex(isPair) + 1,
    asksToGoOn: false,
    answersMayChange: true,
    ...more,
  };
}

export const toolRound = (result: string, byAgy = false): AnswerPart[] => [
  { type: 'call', name: 'lookup', input: { id: 1 }, byAgy },
  { type: 'result', name: 'lookup', content: [{ type: 'text', text: result }], byAgy },
];
