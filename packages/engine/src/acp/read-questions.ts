import type { Question } from '../events/events.ts';
import type { QuestionParams } from './wire.ts';

interface Form {
  questions: Question[];
  /** The form's content, from the labels or the free text given for each question. */
  fill(answers: string[][]): Record<string, string | string[]>;
}

/** agy's form has a field of choices for each question, and `<field>_other` for free text. */
export function readQuestions({ requestedSchema: { properties } }: QuestionParams): Form {
  const fields = Object.entries(properties)
    .filter(([key]) => !(key.endsWith('_other') && key.slice(0, -'_other'.length) in properties))
    .map(([key, field]) => {
      const choices = field.oneOf ?? field.items?.anyOf ?? field.items?.oneOf ?? [];
      const values = new Map(choices.map((choice) => [choice.title ?? choice.const, choice.const]));
      return { key, values, text: field.title ?? key, multiple: field.type === 'array' };
    });
  return {
    questions: fields.map(({ text, values, multiple }) => ({ text, options: [...values.keys()], multiple })),
    fill(answers) {
      const content: Record<string, string | string[]> = {};
      for (const [index, { key, values, multiple }] of fields.entries()) {
        const given = answers[index] ?? [];
        const chosen = given.flatMap((label) => values.get(label) ?? []);
        const typed = given.filter((label) => !values.has(label)).join('\n');
        if (chosen[0] !== undefined) content[key] = multiple ? chosen : chosen[0];
        if (typed) content[`${key}_other` in properties ? `${key}_other` : key] = typed;
      }
      return content;
    },
  };
}
