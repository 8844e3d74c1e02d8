// The fields of agy's stream-json output that we use.
import * as z from 'zod/mini';
import { count, lenient, text } from '../text/lenient.ts';

const json = z.record(z.string(), z.unknown());

const stepUpdate = z.object({
  step_index: z.number(),
  state: z.string(),
  step_type: z.string(),
  text_delta: text,
  duration_seconds: lenient(z.number()),
  usage: lenient(
    z.object({ input_tokens: count, output_tokens: count, thinking_tokens: count, cache_read_tokens: count }),
  ),
  tool_name: text,
  tool_info: lenient(
    z.object({ parameters: lenient(json), output: text, error: lenient(z.object({ message: text })) }),
  ),
  subagent_info: lenient(z.object({ subagents: z.array(z.object({ role: text, initial_prompt: text })) })),
});

// Its `usage` is left out: it adds up over the whole conversation.
const result = z.object({
  status: text,
  response: z.catch(z.string(), ''),
  error: text,
  num_turns: count,
  finished_reason: text,
  structured_output: lenient(json),
  denied_actions: lenient(z.array(z.object({ action: z.string() }))),
});

export const streamEvent = z.discriminatedUnion('event', [
  z.object({ event: z.literal('init'), conversation_id: z.string() }),
  z.object({ event: z.literal('step_update'), step_update: stepUpdate }),
  z.object({ event: z.literal('result'), result }),
]);

export type StreamEvent = z.infer<typeof streamEvent>;
export type StepUpdate = z.infer<typeof stepUpdate>;
export type Result = z.infer<typeof result>;
