import { AgyError, isConversationId } from '@opencode-agy/engine';
import parseDuration from 'parse-duration';
import * as z from 'zod/mini';

const longestMs = 4 * 3_600_000;

const text = z.optional(z.string('must be a string'));
const flag = z.optional(z.boolean('must be true or false'));
const durationRule = 'must be a duration with a unit, such as 90s or 15m, and at most 4h';
const isDuration = (value: string): boolean => {
  const ms = /^(\d+(\.\d+)? ?(ms|s|m|h) ?)+$/.test(value) ? parseDuration(value) : null;
  return ms !== null && ms > 0 && ms <= longestMs;
};

const schema = z.object({
  prompt: z.string('must be the text of the task').check(z.regex(/\S/, 'must be the text of the task')),
  model: text,
  tier: text,
  dir: text,
  timeout: z.optional(z.string(durationRule).check(z.refine(isDuration, durationRule))),
  yolo: flag,
  sandbox: flag,
  project: text,
  continue: flag,
  conversation: z.optional(z.string('must be a string').check(z.refine(isConversationId, 'must be a conversation id'))),
});

export type TaskArguments = Omit<z.infer<typeof schema>, 'tier' | 'timeout'> & { timeoutMs: number };

/** Checks a model's arguments. Many models fill the ones that they do not mean with null or an empty string. */
export function readTask(args: Record<string, unknown>): TaskArguments {
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null && value !== ''));
  const { data, error } = schema.safeParse(given);
  if (data) {
    const { tier, timeout = '15m', ...task } = data;
    return { ...task, model: task.model ?? tier, timeoutMs: parseDuration(timeout) ?? 0 };
  }
  const problems = error.issues.map(
    ({ path: [key], message }) => `${String(key)} ${message}, got ${JSON.stringify(args[String(key)]) ?? 'nothing'}.`,
  );
  throw new AgyError({ kind: 'bad-input', message: problems.join(' ') });
}
