import type { Question } from '../core/view.ts';
import type { Json } from '../script/steps.ts';

export function questionForm({ ask, options, multiple }: Question): object {
  const choices = options.map((title, index) => ({ const: String(index + 1), title }));
  const properties = {
    q1: multiple
      ? { type: 'array', title: ask, items: { anyOf: choices } }
      : { type: 'string', title: ask, oneOf: choices },
    q1_other: { type: 'string', title: 'Other', description: `Optional free-form answer to: ${ask}` },
  };
  return { mode: 'form', message: 'The agent has a question.', requestedSchema: { type: 'object', properties } };
}

/** A choice counts only as its `const`; a label in its place is lost. */
export function readAnswer({ options }: Question, { action, content }: Json): string | undefined {
  if (action !== 'accept') return undefined;
  const { q1, q1_other } = (content ?? {}) as Json;
  const chosen = options.filter((_, index) => [q1].flat().includes(String(index + 1)));
  return [...chosen, q1_other].filter(Boolean).join(', ') || undefined;
}
