// Schemas for agy's output. agy ships almost daily, so a field of an odd shape is dropped, and is never fatal.
import * as z from 'zod/mini';

export const lenient = <T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> =>
  z.catch(z.optional(schema), undefined);
export const text = lenient(z.string());
export const count = z.catch(z.number().check(z.nonnegative()), 0);
