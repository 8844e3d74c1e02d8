import { noUsage } from '../core/usage.ts';
import { refuse } from '../runtime/exit.ts';
import { flags } from '../runtime/launch.ts';
import { write } from '../runtime/output.ts';
import type { Json, Usage } from '../script/steps.ts';

export function outputFormat(): string {
  return flags.get('output-format') ?? 'text';
}

/** Only stream-json shows events. Returns false when the output should be flushed. */
export function writeEvent(event: string, body: Json): boolean {
  return outputFormat() !== 'stream-json' || write(goJson({ event, ...body }));
}

export function writeResult(result: Json): void {
  if (outputFormat() === 'text') write(String(result.response));
  else if (outputFormat() === 'json') write(goJson(result));
  else writeEvent('result', { result });
}

/** The result of a run in which no turn took place. */
export function emptyResult(conversationId: string, error?: string): Json {
  const status = error ? 'ERROR' : 'SUCCESS';
  const usage = toWire(noUsage());
  return { conversation_id: conversationId, status, response: '', error, duration_seconds: 0, num_turns: 0, usage };
}

export function failStart(error: string, code = 1): Promise<never> {
  writeResult(emptyResult('', error));
  return refuse(`error: ${error}`, code);
}

export function writeCommandResult(name: string, data: object, response: string): void {
  const command = { name, data };
  writeEvent('command_result', { command });
  writeResult({ ...emptyResult(''), response, command });
}

/** Unlike ACP's total, this one leaves cache reads out. */
export function toWire({ input, output, thinking, cached }: Usage): Json {
  return {
    input_tokens: input,
    output_tokens: output,
    thinking_tokens: thinking,
    cache_read_tokens: cached,
    total_tokens: input + output,
  };
}

/** A line as Go's encoder writes it. */
function goJson(value: Json): string {
  const encode = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, encode)}\n`;
}
