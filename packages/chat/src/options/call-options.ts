import { AgyError } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import { describe } from './options.ts';
import { fields, text } from './schema.ts';
import type { AgyCallOptions } from './types.ts';

const schema = fields({
  sessionId: z.optional(text),
  variant: z.optional(text),
  agyModelId: z.optional(text),
} satisfies { [Key in keyof Required<AgyCallOptions>]: z.ZodMiniType<AgyCallOptions[Key]> });

/** Throws if the options of one call are not valid. `name` is what the caller knows them as. */
export function checkCallOptions(given: unknown, name: string): void {
  const issues = schema.safeParse(given, { reportInput: true }).error?.issues ?? [];
  const problems = issues.flatMap((issue) => describe({ ...issue, path: [name, ...issue.path] }));
  if (problems.length > 0) throw new AgyError({ kind: 'bad-input', message: problems.join(' ') });
}
