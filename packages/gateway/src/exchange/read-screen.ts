import { type AnswerPart, chatBegins, type Entry, hashParts, type Part } from '@opencode-agy/chat';
import type { Item } from '../format/format.ts';
import { textOf } from '../format/parse.ts';
import * as wording from './client-wording.ts';

type Result = Extract<Item, { type: 'result' }>;

/** agy puts this between the texts of a turn's steps. Here each is a response, so it is taken off, and put back. */
export const stepSeparator = '\n\n';

/** A request's items, sorted into what the user wrote, what came in answer, and what the client added. */
export interface Screen {
  instructions: string;
  entries: Entry[];
  firstUnanswered: number;
  /** The first entry of the user's last message. */
  lastMessage: number;
  /** The results since the model last spoke. */
  results: Result[];
  /** The user has stopped the model since it last spoke. */
  isInterrupted: boolean;
  /** The chat starts from a summary. */
  isCompacted: boolean;
  asksForSummary: boolean;
}

/**
 * Each block that the user wrote is an entry of its own, because clients merge messages that got no answer. A note
 * (a reminder, or a later system message) travels with its neighbour, and has no part in any hash.
 */
export function readScreen(items: Item[]): Screen {
  const opening = items.findIndex(({ type }) => type !== 'system');
  const reader = new ScreenReader(items.some((item) => item.type === 'user' && item.parts.some(isSummary)));
  for (const [place, item] of items.entries()) {
    if (item.type === 'system' && (opening < 0 || place < opening)) reader.instruct(item.text);
    else reader.read(item);
  }
  return reader.finish();
}

/** A response's text as agy wrote it, given what it follows. */
export function nextText(answer: AnswerPart[], text: string): AnswerPart {
  const isLaterStep = answer.at(-1)?.type === 'result' && answer.some(({ type }) => type === 'text');
  return { type: 'text', text: isLaterStep ? stepSeparator + text : text };
}

class ScreenReader {
  private readonly screen: Screen;
  private readonly instructions: string[] = [];
  private readonly toolNames = new Map<string, string>();
  /** What has come in answer to the latest entry. */
  private answer: AnswerPart[] = [];
  /** The parts of the entry or the result that a note would follow. */
  private latest?: Part[];
  /** Notes that wait for the next entry. */
  private notes: Part[] = [];
  private hasAnswer = false;

  constructor(isCompacted: boolean) {
    const flags = { isCompacted, isInterrupted: false, asksForSummary: false };
    this.screen = { instructions: '', entries: [], firstUnanswered: 0, lastMessage: 0, results: [], ...flags };
  }

  instruct(text: string): void {
    if (text.trim()) this.instructions.push(text);
  }

  read(item: Item): void {
    if (item.type === 'user') this.readUser(item.parts);
    else if (item.type === 'result') this.readResult(item);
    else if (item.type === 'call') {
      this.toolNames.set(item.id, item.name);
      this.answerWith({ type: 'call', name: item.name, input: item.input, byAgy: false });
    } else if (!item.text.trim()) return;
    else if (item.type === 'system') this.note({ type: 'text', text: item.text });
    else if (item.text !== wording.inventedAnswer) this.answerWith(nextText(this.answer, item.text));
  }

  finish(): Screen {
    this.settleNotes();
    return { ...this.screen, instructions: this.instructions.join('\n\n') };
  }

  private readUser(parts: Part[]): void {
    const isToolImages = this.screen.results.length > 0 && matches(wording.toolImages, parts[0]);
    this.screen.lastMessage = this.screen.entries.length;
    for (const part of parts) {
      if (part.type === 'text' && !part.text.trim()) continue;
      const isInterruption = matches(wording.interruption, part);
      this.screen.isInterrupted ||= isInterruption;
      if (isToolImages || isInterruption || matches(wording.reminder, part)) this.note(part);
      else this.addEntry([part]);
    }
  }

  private readResult(given: Result): void {
    const result = { ...given, parts: [...given.parts] };
    this.settleNotes();
    // A client may leave out the call. Its message has had an answer all the same, and must not be sent again.
    if (this.screen.firstUnanswered < this.screen.entries.length && this.answer.length === 0)
      this.answerWith({ type: 'call', name: '', input: {}, byAgy: false });
    this.answer.push({
      type: 'result',
      name: this.toolNames.get(result.id) ?? '',
      content: result.parts,
      byAgy: false,
    });
    this.screen.results.push(result);
    this.screen.isInterrupted ||= wording.stoppedTool.test(textOf(result.parts).slice(-40));
    this.latest = result.parts;
  }

  private note(part: Part): void {
    // After a compaction the opening is passed on as a record, in which the project's rules would not bind.
    if (this.screen.isCompacted && !this.hasAnswer && part.type === 'text') this.instruct(part.text);
    else (this.latest ?? this.notes).push(part);
  }

  private addEntry(written: Part[]): void {
    const { screen } = this;
    // Codex repeats the user's earlier messages before its summary.
    if (written.some(isSummary)) screen.firstUnanswered = screen.entries.length;
    const trimmed = written.map((part) => (part.type === 'text' ? { ...part, text: part.text.trim() } : part));
    const answer: AnswerPart[] = [];
    const parts = [...this.notes.splice(0), ...written];
    screen.entries.push({ parts, hash: hashParts(trimmed), answer: () => answer });
    screen.asksForSummary = matches(wording.compactionRequest, written[0]);
    this.answer = answer;
    this.latest = parts;
  }

  private answerWith(part: AnswerPart): void {
    this.settleNotes();
    // A chat may open with the model's greeting.
    if (this.screen.entries.length === 0) this.addEntry([chatBegins]);
    this.answer.push(part);
    this.hasAnswer = true;
    this.latest = undefined;
    const firstUnanswered = this.screen.entries.length;
    Object.assign(this.screen, { firstUnanswered, results: [], isInterrupted: false, asksForSummary: false });
  }

  /** Notes with no message beside them are what the model is to answer. */
  private settleNotes(): void {
    if (this.notes.length > 0) this.addEntry(this.notes.splice(0));
  }
}

const matches = (pattern: RegExp, part?: Part): boolean => part?.type === 'text' && pattern.test(part.text);
const isSummary = (part: Part): boolean => matches(wording.compactionSummary, part);
