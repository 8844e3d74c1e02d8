// What Chat Completions and Responses have in common.
import type { ErrorObject } from 'openai/resources/shared';
import * as z from 'zod/mini';
import type { Failure } from './failure.ts';
import type { Prompt, Tool } from './format.ts';
import { jsonObject, text } from './parse.ts';

const grammar = z.object({ definition: text });

export const toolFields = {
  name: z.string(),
  description: text,
  parameters: z.nullish(jsonObject),
  format: z.nullish(z.extend(grammar, { grammar: z.nullish(grammar) })),
};

export function readTool(tool: z.infer<z.ZodMiniObject<typeof toolFields>>, isFreeform: boolean): Tool {
  const { name, parameters, format } = tool;
  const description = tool.description ?? undefined;
  if (!isFreeform) return { name, description, inputSchema: parameters ?? { type: 'object' } };
  const definition = format?.definition ?? format?.grammar?.definition;
  const input = {
    type: 'string',
    description: `The tool's whole input, as plain text.${definition ? ` Its grammar:\n${definition}` : ''}`,
  };
  return { name, description, isFreeform, inputSchema: { type: 'object', properties: { input }, required: ['input'] } };
}

export function readToolChoice(choice: unknown): Prompt['toolChoice'] {
  const given = Object(choice);
  const kind = typeof choice === 'string' ? choice : given.type;
  if (kind === 'none') return kind;
  if (kind === 'auto') return undefined;
  if (kind === 'required') return { required: true };
  if (kind !== 'allowed_tools') return { required: chosenName(given) };
  const { mode, tools } = Object(given.allowed_tools ?? given);
  const allowed = Array.isArray(tools) ? tools.flatMap((tool) => chosenName(tool) ?? []) : undefined;
  return { required: mode === 'required' || undefined, allowed };
}

/** A server tool is chosen by its type. */
function chosenName(choice: unknown): string | undefined {
  const { type, name, function: called, custom } = Object(choice);
  const chosen = name ?? called?.name ?? custom?.name ?? type;
  return typeof chosen === 'string' ? chosen : undefined;
}

export const readSchema = (type?: string | null, schema?: object | null): object | undefined =>
  type === 'json_schema' || type === 'json_object' ? (schema ?? { type: 'object' }) : undefined;

const codes: Record<string, string> = {
  'bad-key': 'invalid_api_key',
  'unknown-model': 'model_not_found',
  quota: 'insufficient_quota',
  'rate-limit': 'rate_limit_exceeded',
  limited: 'rate_limit_exceeded',
};

export function writeError({ status, code, message }: Failure): { error: ErrorObject } {
  const type = status >= 500 ? 'server_error' : status === 429 ? codes[code] : undefined;
  return { error: { message, type: type ?? 'invalid_request_error', param: null, code: codes[code] ?? code } };
}
