import { AgyError, oneLine, type Review, type TurnEnd } from '@opencode-agy/engine';
import type { Check } from './compile-schema.ts';
import { findJson, type Span } from './find-json.ts';

type Reading = { json: string } | { problem: string };

const maxProblems = 10;

/**
 * A turn's answer to a JSON schema. agy's text is held back, since only its end tells which part is the JSON.
 * The rest is shown as thought.
 */
export class JsonAnswer {
  /** For the engine, which asks it each time that agy has finished. */
  readonly review: Promise<Review>;
  private check: Check = () => [];
  private text = '';
  private shown = 0;
  private hasAskedToMend = false;

  constructor(
    private readonly schema: object,
    private readonly show: (event: { type: 'thought' | 'progress'; text: string }) => void,
  ) {
    this.review = loadCheck(schema).then((check) => {
      this.check = check;
      return () => this.askToMend();
    });
    // A turn that is refused before it starts never looks at it.
    this.review.catch(() => {});
  }

  add(text: string): void {
    this.text += text;
  }

  /** Shows what was held back, since agy has gone on to something else. */
  release(): void {
    const text = this.text.slice(this.shown);
    if (!text) return;
    this.show({ type: 'thought', text });
    this.text += '\n\n';
    this.shown = this.text.length;
  }

  /** The JSON as agy wrote it, or else the turn's end as a failure. */
  finish(end: TurnEnd): { end: TurnEnd; json?: string } {
    const reading = end.outcome === 'done' ? this.read() : undefined;
    const json = reading && 'json' in reading ? reading.json : undefined;
    if (this.text.slice(this.shown).trim() !== json) this.release();
    if (!reading || 'json' in reading) return { end, json };
    const error = new AgyError({
      kind: 'bad-output',
      what: `agy's answer does not fit the JSON schema${this.hasAskedToMend ? ', though it was asked to mend it' : ''}: ${reading.problem}`,
      fix: 'Simplify the schema, describe its fields, or pick a stronger model.',
      detail: `agy said: ${oneLine(this.text, 300) || 'nothing'}`,
    });
    return { end: { ...end, outcome: 'failed', error } };
  }

  private askToMend(): string | undefined {
    const reading = this.hasAskedToMend ? undefined : this.read();
    if (!reading || 'json' in reading) return undefined;
    this.hasAskedToMend = true;
    this.release();
    this.text = '';
    this.shown = 0;
    this.show({ type: 'progress', text: `… asking agy to mend its JSON: ${reading.problem}` });
    return `Your answer does not fit the JSON schema: ${reading.problem}. Give the whole answer again, mended. Do not repeat any step.`;
  }

  /** An earlier value never stands in for a last one that does not fit: it may be a draft, or a file that agy quoted. */
  private read(): Reading {
    const spans = findJson(this.text).filter((span) => !this.isProse(span));
    const [answer, ...later] = spans.slice(spans.findLastIndex(({ standsAlone }) => standsAlone));
    if (!answer) return { problem: 'it holds no JSON' };
    const problems = this.problemsOf(answer.text);
    if (problems.length > 0) return { problem: oneLine(problems.slice(0, maxProblems).join('; '), 1000) };
    const isInDoubt = later.some(({ text }) => text !== answer.text && this.problemsOf(text).length === 0);
    return isInDoubt ? { problem: 'it holds more than one JSON value' } : { json: answer.text };
  }

  /** Where an object is wanted, brackets in a sentence are a footnote, a link or a checkbox. */
  private isProse({ text, standsAlone }: Span): boolean {
    return 'type' in this.schema && this.schema.type === 'object' && !standsAlone && !text.includes('{');
  }

  private problemsOf(json: string): string[] {
    try {
      return this.check(JSON.parse(json));
    } catch (error) {
      return [`it is not valid JSON (${(error as Error).message})`];
    }
  }
}

/** The validator is large, and few callers need it. */
async function loadCheck(schema: object): Promise<Check> {
  const { compileSchema } = await import('./compile-schema.ts');
  try {
    return compileSchema(schema);
  } catch (cause) {
    const message = `The JSON schema cannot be used: ${oneLine((cause as Error).message, 300)}.`;
    throw new AgyError({ kind: 'bad-input', message, cause });
  }
}
