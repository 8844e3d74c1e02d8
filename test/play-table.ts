import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Scenario, Step } from '@opencode-agy/agy-sim';
import { beforeAll, expect } from 'vitest';
import { type Chat, type Host, type Reply, type SandboxOptions, until } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import { agents, files, links, type Outcome, type Row, type RuleSet, rows } from './permissions-table.ts';
import { readable, useServer } from './rig.ts';

export type Rig = ReturnType<typeof useServer>;
export type Outcomes = Map<Row, Outcome>;

const agent = Object.fromEntries(
  Object.entries(agents).map(([name, permission]) => [name, { mode: 'primary', permission }]),
);

export function useTable(host: Host, setup: SandboxOptions & { scenario?: Scenario }): Rig {
  // Nothing is undone here, and a snapshot runs git several times for each step.
  const rig = useServer(host, () => ({ ...setup, config: { agent, snapshot: false, ...setup.config } }));
  beforeAll(() => {
    for (const [link, target] of Object.entries(links)) symlinkSync(target, join(rig.box.project, link));
  });
  return rig;
}

/** Every prompt is rejected, so the disk must show the steps that the rules allow, and no others. */
export async function check(rig: Rig, wanted: Outcomes, play: () => Promise<Outcomes>): Promise<void> {
  const paths = rows.flatMap(({ changes }) => changes);
  const contentOf = (path: string) => {
    const file = resolve(rig.box.project, path);
    return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  };
  for (const path of paths) rmSync(resolve(rig.box.project, path), { force: true });
  writeFiles(rig.box.project, files);

  const listed = (outcomes: Outcomes) =>
    [...outcomes].map(([{ step }, outcome]) => `${JSON.stringify(step)} ${outcome}`);
  expect(listed(await play())).toEqual(listed(wanted));
  expect(paths.filter((path) => contentOf(path) !== files[path])).toEqual(
    [...wanted].flatMap(([row, outcome]) => (outcome === 'run' ? row.changes : [])),
  );
}

export async function playAgy(rig: Rig, agent: RuleSet, turns: Row[][]): Promise<Outcomes> {
  const { chat } = await rig.chat({ agent, title: 'Table' });
  const outcomes: Outcomes = new Map();
  const current = () => rows[Number(rig.sim.received('mark').at(-1)?.name)] as Row;
  // The first turn is the one that finds out whether the hook works.
  await chat.send(rig.on('warm up', { read: 'a.txt' }, { say: 'done' }));
  for (const turn of turns) {
    const start = rig.sim.received().length;
    const steps = turn.flatMap((row): Step[] => [{ mark: String(rows.indexOf(row)) }, row.step]);
    for (const row of turn) outcomes.set(row, 'deny');
    const { error } = await rejectingPrompts(chat, rig.on('the table', ...steps, { say: 'done' }), () => {
      expect(outcomes.get(current()), 'one prompt for a step').not.toBe('ask');
      outcomes.set(current(), 'ask');
    });
    let row: Row | undefined;
    for (const record of rig.sim.received().slice(start)) {
      if (record.type === 'mark') row = rows[Number(record.name)];
      if (record.type === 'tool' && row && outcomes.get(row) === 'deny') outcomes.set(row, 'run');
    }
    if (error) expect(readable(error)).toContain('without asking');
    if (error) outcomes.set(current(), 'stop');
  }
  return outcomes;
}

/** With feedback, which lets the turn go on. */
export async function rejectingPrompts(chat: Chat, text: string, onPrompt: () => unknown): Promise<Reply> {
  let hasEnded = false;
  const sent = chat.send(text);
  const end = () => (hasEnded = true);
  sent.then(end, end);
  while (true) {
    const next = await until('a prompt or the end', async () => hasEnded || (await chat.pendingPermissions())[0]);
    if (next === true) return sent;
    await onPrompt();
    await next.reply('reject', 'Not now');
  }
}
