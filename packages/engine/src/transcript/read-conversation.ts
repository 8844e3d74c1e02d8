import { sep } from 'node:path';
import { withoutHeader } from '../events/command-output.ts';
import { plainText } from '../text/plain-text.ts';
import { userRequest } from './parse-row.ts';
import {
  modelOf,
  readFiles,
  readSteps,
  type StepRow,
  type Stored,
  type Tokens,
  textOf,
  timeOf,
  tokensOf,
} from './read-steps.ts';
import { decoded } from './read-subagents.ts';

/** `at` is in epoch milliseconds, and `model` is a display name. */
export type PastEntry = { at?: number } & (
  | { role: 'user' | 'error'; text: string }
  | { role: 'assistant'; text: string; thinking?: string; model?: string; tokens?: Tokens; steps: PastStep[] }
);

export interface PastStep {
  tool: string;
  input: Record<string, unknown>;
  output?: string;
}

/** These are no result of a tool, whose rows have had many types. */
const notes = ['SYSTEM_MESSAGE', 'CHECKPOINT', 'CONVERSATION_HISTORY', 'EPHEMERAL_MESSAGE'];

/** A whole conversation: each prompt, and each model call with its steps. Empty if it has no transcript. */
export const readConversation = (stored: Stored): PastEntry[] => toEntries(readSteps(stored));

/** The same without the steps' results, which are most of a transcript. */
export const readWords = (stored: Stored): PastEntry[] =>
  toEntries(readSteps(stored, ['USER_INPUT', 'PLANNER_RESPONSE']));

/** Whether a path in the folder occurs in the transcript, which does not say where the conversation ran. */
export function mentionsFolder(stored: Stored, folder: string): boolean {
  const [file] = readFiles(stored);
  const asJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  return [asJson(folder + sep), `${asJson(folder)}"`, asJson(`${folder}"`)].some((text) => file?.includes(text));
}

function toEntries(rows: StepRow[]): PastEntry[] {
  const entries: PastEntry[] = [];
  let model: string | undefined;
  let lastCall: { index: number; steps: PastStep[] } | undefined;
  for (const row of rows) {
    const [at, content] = [timeOf(row), textOf(row.content)];
    model = modelOf(row) ?? model;
    // Results follow their calls in order. Counting by index keeps a lost row from shifting the rest.
    const step = lastCall?.steps[row.step_index - lastCall.index - 1];
    if (row.type === 'USER_INPUT') entries.push({ role: 'user', at, text: clean(userRequest(content)) });
    else if (row.type === 'PLANNER_RESPONSE') {
      const steps = stepsOf(row);
      const thinking = clean(textOf(row.thinking)) || undefined;
      entries.push({ role: 'assistant', at, text: clean(content), thinking, model, tokens: tokensOf(row), steps });
      lastCall = { index: row.step_index, steps };
    } else if (step && !notes.includes(row.type))
      step.output = clean(
        withoutHeader(content).replace(/^(?:(?:Created|Completed) At: .*\n)+/, '') || textOf(row.error),
      );
    else if (row.type === 'ERROR_MESSAGE')
      entries.push({ role: 'error', at, text: clean(textOf(row.error) || content) });
  }
  return entries;
}

function stepsOf({ tool_calls: calls }: StepRow): PastStep[] {
  return (Array.isArray(calls) ? calls : []).map((call) => ({
    tool: clean(textOf(call?.name)),
    input: JSON.parse(JSON.stringify(decoded(Object(call?.args))), (_, value) =>
      typeof value === 'string' ? plainText(value) : value,
    ),
  }));
}

const clean = (text: string): string => plainText(text).trim();
