import type { Part } from '@opencode-agy/chat';
import * as z from 'zod/mini';
import { badRequest } from './failure.ts';

export const text = z.nullish(z.string());
export const flag = z.nullish(z.boolean());
export const jsonObject = z.custom<object>((value) => value instanceof Object && !Array.isArray(value));

/** Every format lets a string stand for a list with one element. */
export const listOrString = <Element extends z.ZodMiniType>(element: Element, wrap: (text: string) => unknown) =>
  z.pipe(
    z.transform((value: unknown): unknown => (typeof value === 'string' ? [wrap(value)] : (value ?? []))),
    z.array(element),
  );

/** `at` is where the value is in the request. Fields that the schema does not name are ignored. */
export function parse<T>(schema: z.ZodMiniType<T>, value: unknown, at: PropertyKey[] = []): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = [...at, ...(issue?.path ?? [])].join('.');
  throw badRequest(`${path ? `"${path}"` : 'The body'} must be ${issue ? expectation(issue) : 'valid'}.`);
}

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `one of: ${issue.values.join(', ')}`;
  const type = issue.code === 'invalid_type' ? issue.expected : 'object';
  return `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`;
}

export const textOf = (parts: Part[]): string =>
  parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');

/** Only a data URL is read. The gateway fetches nothing, so any other attachment is named as left out. */
export function fileFromUrl(url: string | null | undefined, filename?: string | null): Part {
  const [head, mediaType] = /^data:([^;,]{1,200})[^,]{0,200};base64,/.exec(url ?? '') ?? [];
  if (url && head && mediaType)
    return { type: 'file', mediaType, filename: filename ?? undefined, data: url.slice(head.length) };
  const isLink = !!url && !url.startsWith('data:');
  return { type: 'withheld', filename: filename ?? url?.slice(0, 200), isImage: false, isLink };
}
