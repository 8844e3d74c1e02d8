// What the engine's files cost. Each function returns its samples in milliseconds.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Chats, listPast, readOptions } from '../../packages/chat/src/index.ts';
import { defaultConfig, Engine, orUndefined } from '../../packages/engine/src/index.ts';
import { Limiter, type Slot } from '../../packages/engine/src/limiter/limiter.ts';
import { day } from '../../packages/engine/src/state/prune.ts';
import { listConversations } from '../../packages/engine/src/transcript/list-conversations.ts';
import { readTranscript } from '../../packages/engine/src/transcript/read-transcript.ts';
import { logRequest } from '../../packages/engine/src/usage/request-log.ts';
import { summarise } from '../../packages/engine/src/usage/stats.ts';

/** From `admit` to its slot, with no other process. With `atOnce`, until the last of that many has one. */
export function measureAdmission(runs = 500, atOnce = 1): Promise<number[]> {
  return inFolder(async (stateDir) => {
    const limits = { interactive: { concurrency: atOnce, maxPerWindow: 1e9 } };
    const limiter = new Limiter({ stateDir, account: 'default', limits });
    const admit = (): Promise<Slot> =>
      limiter.admit({
        lane: 'interactive',
        model: 'gemini',
        signal: new AbortController().signal,
        onWait: assert.fail,
      });
    const samples: number[] = [];
    for (let run = 0; run < runs; run++) {
      const start = performance.now();
      const slots = await Promise.all(Array.from({ length: atOnce }, admit));
      samples.push(performance.now() - start);
      for (const slot of slots) slot.release('ok');
      // Waits until the release is stored, so that the next sample does not include it.
      await limiter.reset();
    }
    return samples;
  });
}

/** Summing up a year of 500 requests a day. */
export function measureStats(runs = 5): Promise<number[]> {
  return inFolder((stateDir) => {
    const count = 365 * 500;
    const start = Date.now() - 365 * day;
    for (let index = 0; index < count; index++) {
      const noise = (index * 7919) % 60_000;
      logRequest(stateDir, {
        at: start + (index * day) / 500,
        account: index % 3 ? 'default' : 'work',
        model: `gemini-4-model${index % 7}-high`,
        lane: 'interactive',
        route: 'the model that was picked',
        outcome: index % 50 ? 'done' : 'failed',
        usage: { input: noise, cacheRead: 3 * noise, cacheWrite: 0, output: 812, thinking: 230, context: 4 * noise },
        latencyMs: 2000 + noise,
        firstTextMs: 500 + noise / 20,
      });
    }
    return sample(runs, async () => assert.equal((await summarise(engineOn(stateDir))).total.requests, count));
  });
}

/**
 * Listing 5,000 conversations and reading the last 50 messages of a 50 MB transcript. The list comes from agy's
 * database where the runtime has `node:sqlite`, and from its folders on Node 20.
 */
export function measureDialogData(runs = 10): Promise<number[]> {
  return inFolder(async (agyDir) => {
    const ids = Array.from({ length: 5000 }, () => randomUUID());
    const longId = ids.at(-1) ?? '';
    for (const id of ids) writeTranscript(agyDir, id, id === longId ? 2500 : 1);
    await writeSummaries(agyDir, ids);
    return sample(runs, async () => {
      assert.equal((await listConversations(agyDir)).length, ids.length);
      assert.equal((await readTranscript(agyDir, longId, { limit: 50 })).length, 50);
    });
  });
}

/** `conversations list`, without the start of Node. */
export function measureListing(count: number, runs: number): Promise<number[]> {
  return inFolder(async (stateDir) => {
    const ids = Array.from({ length: count }, () => randomUUID());
    for (const id of ids) writeTranscript(keyFolder(stateDir), id, 1);
    await writeSummaries(keyFolder(stateDir), ids);
    const chats = new Chats(readOptions({ stateDir, accounts }).options);
    return sample(runs, async () => assert.equal((await listPast(chats, 20)).length, count));
  }, inMemory());
}

/** `stats --all` over transcripts of five turns, 20 KB each. A new engine each time stands for a new process. */
export function measureAllStats(count: number, runs: number): Promise<Record<'first' | 'again', number[]>> {
  return inFolder(async (stateDir) => {
    for (let index = 0; index < count; index++) writeTranscript(keyFolder(stateDir), randomUUID(), 5, 160);
    const sumUp = async (): Promise<void> =>
      assert.equal((await summarise(engineOn(stateDir), { all: true })).total.tokens.output, count * 5 * 100);
    const first = await sample(runs, () => {
      rmSync(join(stateDir, 'calls'), { recursive: true, force: true });
      return sumUp();
    });
    return { first, again: await sample(runs, sumUp) };
  }, inMemory());
}

/** On a disk, making and deleting 200,000 folders takes minutes. What is timed would be read from the cache anyway. */
function inMemory(): string | undefined {
  const room = orUndefined(() => statfsSync('/dev/shm'));
  return room && room.bavail * room.bsize > 2 ** 30 ? '/dev/shm' : undefined;
}

const accounts = { key: { auth: 'api-key' } } as const;
const keyFolder = (stateDir: string): string => join(stateDir, 'accounts', 'key', 'gemini');
const engineOn = (stateDir: string): Engine => new Engine({ ...defaultConfig(), stateDir, accounts });

/** In a long transcript each turn has 20 KB of tool output. */
export function writeTranscript(agyDir: string, id: string, turns: number, outputLines = turns > 1 ? 900 : 1): void {
  const steps = [
    ['USER_INPUT', '<USER_REQUEST>\nWhy does the build fail?\n</USER_REQUEST>'],
    ['GENERIC', 'a line of the output\n'.repeat(outputLines)],
    ['PLANNER_RESPONSE', 'A dependency is missing. '.repeat(20)],
  ];
  const rows = Array.from({ length: turns * steps.length }, (_, index) => {
    const [type, content] = steps[index % steps.length] ?? [];
    const tokens = type === 'PLANNER_RESPONSE' && { input_tokens: 2000, cache_read_tokens: 9000, output_tokens: 100 };
    const row = { step_index: index, source: 'MODEL', type, created_at: '2027-01-02T10:00:00Z', ...tokens, content };
    return `${JSON.stringify(row)}\n`;
  });
  const logs = join(agyDir, 'antigravity-cli', 'brain', id, '.system_generated', 'logs');
  mkdirSync(logs, { recursive: true });
  writeFileSync(join(logs, 'transcript_full.jsonl'), rows.join(''));
}

/** False where the runtime has no `node:sqlite`. */
export async function writeSummaries(agyDir: string, ids: string[]): Promise<boolean> {
  const specifier = 'node:sqlite';
  const sqlite = await import(specifier).catch(() => undefined);
  if (!sqlite) return false;
  const database = new sqlite.DatabaseSync(join(agyDir, 'antigravity-cli', 'conversation_summaries.db'));
  database.exec(`PRAGMA journal_mode = wal; BEGIN; CREATE TABLE conversation_summaries
    (conversation_id, title, preview, step_count, last_modified_time, workspace_uris, parent_conversation_id)`);
  const insert = database.prepare("INSERT INTO conversation_summaries VALUES (?, ?, '', 3, ?, ?, '')");
  for (const [index, id] of ids.entries()) {
    const time = new Date(Date.now() - ((index * 7919) % 5000) * 60_000).toISOString().replace('T', ' ');
    insert.run(id, `Fix the build of package ${index}`, time, `["file:///projects/${index % 40}"]`);
  }
  database.exec('COMMIT');
  database.close();
  return true;
}

async function sample(runs: number, action: () => Promise<void>): Promise<number[]> {
  const samples: number[] = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await action();
    samples.push(performance.now() - start);
  }
  return samples;
}

async function inFolder<Samples>(measure: (folder: string) => Promise<Samples>, root = tmpdir()): Promise<Samples> {
  const folder = mkdtempSync(join(root, 'agy-bench-'));
  try {
    return await measure(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
