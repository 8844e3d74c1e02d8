import { orUndefined } from '@opencode-agy/engine';

/** A stretch of text that is JSON, or was meant to be. */
export interface Span {
  text: string;
  /** It has its lines to itself, as in a code fence, and is no part of a sentence. */
  standsAlone: boolean;
}

const opening = /^\{|\{\s*["'}]|\[\s*(?:[[\]{"\d-]|true|false|null)/gm;
/** A string, a bracket, or what no JSON goes on after: a code fence, or a new paragraph of words. */
const token = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[[\]{}]|\n(?: *```|\r?\n(?=\p{L}))/gu;

const isJson = (text: string): boolean => orUndefined(() => JSON.parse(text)) !== undefined;

/** The outermost JSON values in an answer, in order. What is inside a broken one is not a value of its own. */
export function findJson(answer: string): Span[] {
  if (isJson(answer)) return [{ text: answer.trim(), standsAlone: true }];
  const spans: Span[] = [];
  opening.lastIndex = 0;
  for (let match = opening.exec(answer); match; match = opening.exec(answer)) {
    const end = endOfValue(answer, match.index);
    const standsAlone = startsLine(answer, match.index) && /^[ \r]*(\n|```|$)/.test(answer.slice(end));
    spans.push({ text: answer.slice(match.index, end), standsAlone });
    opening.lastIndex = end;
  }
  if (spans.length > 0) return spans;
  // A string or a number can be told from the words around it only by having a line of its own.
  const lines = answer.split('\n').filter((line) => /^\s*["\dtfn-]/.test(line) && isJson(line));
  return lines.map((line) => ({ text: line.trim(), standsAlone: true }));
}

/** A fence in a list is indented, and so is the JSON in it. */
function startsLine(answer: string, at: number): boolean {
  let before = at - 1;
  while (answer[before] === ' ' || answer[before] === '\t') before--;
  return (answer[before] ?? '\n') === '\n';
}

function endOfValue(answer: string, start: number): number {
  let depth = 0;
  token.lastIndex = start;
  for (let match = token.exec(answer); match; match = token.exec(answer)) {
    const [text] = match;
    if (text.startsWith('\n')) return match.index;
    if (text === '{' || text === '[') depth++;
    if ((text === '}' || text === ']') && --depth === 0) return token.lastIndex;
  }
  return answer.length;
}
