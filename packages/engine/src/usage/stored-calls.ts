import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { Account } from '../accounts/account.ts';
import { fileName } from '../state/paths.ts';
import { StateFile } from '../state/state-file.ts';
import { cliApp } from '../transcript/agy-folder.ts';
import { modelOf, readSteps, type Stored, subagentStart, textOf, timeOf, tokensOf } from '../transcript/read-steps.ts';
import { scanTranscripts } from '../transcript/scan-transcripts.ts';

const numbers = z.custom<number[]>((value) => Array.isArray(value) && value.every(Number.isFinite));

const callsSchema = z.object({
  id: z.string(),
  size: z.number(),
  updatedAt: z.number(),
  /** For a subagent, the conversation that started it. */
  parent: z.optional(z.string()),
  /** Each stretch on one model, by its display name. A call is four numbers: time, input, cache reads and output. */
  runs: z.array(z.object({ model: z.optional(z.string()), from: z.number(), calls: numbers })),
});

/** The model calls that one transcript records. */
export type StoredCalls = z.infer<typeof callsSchema>;

/** Those of all an account's transcripts. The counts are kept, so that only a file that has changed is read again. */
export async function readStoredCalls(stateDir: string, { name, agyDir }: Account): Promise<StoredCalls[]> {
  const file = new StateFile(join(stateDir, 'calls', `${fileName(name)}.json`), z.array(callsSchema));
  const known = new Map(file.read()?.map((calls) => [calls.id, calls]));
  const all: StoredCalls[] = [];
  let read = 0;
  for (const { id, size, updatedAt } of await scanTranscripts(agyDir, cliApp)) {
    const earlier = known.get(id);
    const isCurrent = earlier?.size === size && earlier.updatedAt === updatedAt;
    all.push(isCurrent ? earlier : { id, size, updatedAt, ...readCalls({ agyDir, id }, updatedAt) });
    if (!isCurrent && ++read % 100 === 0) await nextTurn();
  }
  if (read > 0 || all.length !== known.size) file.write(all);
  return all;
}

function readCalls(stored: Stored, updatedAt: number): Pick<StoredCalls, 'parent' | 'runs'> {
  const rows = readSteps(stored, ['USER_INPUT', 'PLANNER_RESPONSE', subagentStart]);
  const runs: StoredCalls['runs'] = [];
  for (const row of rows) {
    const [model, tokens, at = updatedAt] = [modelOf(row), tokensOf(row), timeOf(row)];
    if (model || runs.length === 0) runs.push({ model, from: at, calls: [] });
    if (tokens) runs.at(-1)?.calls.push(at, tokens.input, tokens.cacheRead, tokens.output);
  }
  const task = rows[0]?.type === subagentStart ? textOf(rows[0].content) : '';
  return { parent: /\bsender=([\w-]+)/.exec(task)?.[1], runs };
}
