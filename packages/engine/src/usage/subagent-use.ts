// agy leaves a subagent's tokens out of its counts. They are in the subagent's own transcript.
import { readdirSync, statSync } from 'node:fs';
import { orUndefined } from '../errors/or-undefined.ts';
import { noUsage, type Usage } from '../events/events.ts';
import { locateTranscripts } from '../transcript/agy-folder.ts';
import { readSteps, timeOf, tokensOf } from '../transcript/read-steps.ts';
import { linksFolder } from '../transcript/read-subagents.ts';
import type { SubagentSpan } from './request-row.ts';

export interface SubagentUse {
  span: SubagentSpan;
  /** One for each model call. */
  calls: Usage[];
}

/** How far each subagent has been counted. One can outlast a turn, and the next turn then counts the rest. */
const counted = new Map<string, { step: number; size: number }>();

/** The model calls of these conversations' subagents, and of theirs, that no turn has counted. */
export function takeSubagentUse(agyDir: string, parents: Iterable<string>, turnStartedAt: number): SubagentUse[] {
  const family = new Set(parents);
  const uses: SubagentUse[] = [];
  // A set's loop also visits what is added to it.
  for (const parent of family) {
    for (const id of childrenOf(agyDir, parent).filter((child) => !family.has(child))) {
      family.add(id);
      uses.push(...takeUse(agyDir, id, turnStartedAt));
    }
  }
  return uses;
}

function childrenOf(agyDir: string, parent: string): string[] {
  const folder = linksFolder(agyDir, parent);
  const names = (folder && orUndefined(() => readdirSync(folder))) || [];
  return names.filter((name) => name.endsWith('.json')).map((name) => name.slice(0, -'.json'.length));
}

function takeUse(agyDir: string, id: string, turnStartedAt: number): SubagentUse[] {
  // A transcript's times are whole seconds.
  const since = turnStartedAt - (turnStartedAt % 1000);
  const earlier = counted.get(id);
  const [path] = locateTranscripts(agyDir, id);
  const file = path && orUndefined(() => statSync(path));
  if (!file || (earlier ? earlier.size === file.size : file.mtimeMs < since)) return [];
  const rows = readSteps({ agyDir, id }, ['PLANNER_RESPONSE']).flatMap((row) => {
    const [step, tokens, at = file.mtimeMs] = [row.step_index, tokensOf(row), timeOf(row)];
    return tokens && (earlier ? step > earlier.step : at >= since) ? { step, tokens, at } : [];
  });
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last) return [];
  counted.set(id, { step: last.step, size: file.size });
  const calls = rows.map(({ tokens }) => ({ ...noUsage, ...tokens, context: tokens.input + tokens.cacheRead }));
  return [{ span: [id, first.at, last.at], calls }];
}
