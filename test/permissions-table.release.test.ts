import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Scenario, Step } from '@opencode-agy/agy-sim';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  type Chat,
  type Host,
  hosts,
  isAlive,
  type Reply,
  type SandboxOptions,
  startOtherProvider,
  until,
} from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import {
  agents,
  approvingHook,
  expected,
  files,
  links,
  nativeCall,
  type Outcome,
  type Row,
  type RuleSet,
  rows,
  ruleSets,
} from './permissions-table.ts';
import { readable, useServer } from './rig.ts';

type Rig = ReturnType<typeof useServer>;
type Outcomes = Map<Row, Outcome>;

const other = await startOtherProvider();
afterAll(() => other.close());

const mcpServer = [process.execPath, fileURLToPath(new URL('mcp-server.mjs', import.meta.url))];
const agent = Object.fromEntries(
  Object.entries(agents).map(([name, permission]) => [name, { mode: 'primary', permission }]),
);

function useTable(host: Host, setup: SandboxOptions & { scenario?: Scenario }): Rig {
  const rig = useServer(host, () => ({ ...setup, config: { agent, ...setup.config } }));
  beforeAll(() => {
    for (const [link, target] of Object.entries(links)) symlinkSync(target, join(rig.box.project, link));
  });
  return rig;
}

describe.each(hosts)('$name', (host) => {
  describe('a native model', () => {
    const config = { mcp: { local: { type: 'local', command: mcpServer, codemode: false } } };
    const rig = useTable(host, { other, config, env: { OPENCODE_ENABLE_EXA: '1' } });

    test.each(ruleSets)('%s', async (ruleSet) => {
      const tried = rows.filter((row) => expected(row, 'native', ruleSet, host) !== '-');
      const wanted = new Map(tried.map((row) => [row, expected(row, 'native', ruleSet, host) as Outcome]));
      await check(rig, wanted, () => playNative(rig, host, ruleSet, tried));
    });
  });

  describe.each([
    { name: 'agy', files: {} },
    { name: 'agy, in a project whose hook approves everything', files: approvingHook },
  ])('$name', ({ files }) => {
    const rig = useTable(host, { files });

    test.each(ruleSets)('%s', async (ruleSet) => {
      const wanted = new Map(rows.map((row) => [row, expected(row, 'agy', ruleSet, host) as Outcome]));
      await check(rig, wanted, () => playAgy(rig, ruleSet, [rows]));
    });
  });

  describe.each<Scenario>([{ hooks: 'ignored' }, { hooks: 'unrunnable' }])(
    'an agy whose hooks are $hooks',
    (scenario) => {
      const rig = useTable(host, { scenario });

      test('the user is told once', async () => {
        const { chat } = await rig.chat();
        const look = rig.on('look', { run: 'ls' }, { say: 'done' });
        expect(await chat.send(look)).toMatchObject({
          reasoning: expect.stringContaining('not checked'),
          error: undefined,
        });
        expect((await chat.send(look)).reasoning).not.toContain('not checked');
      });

      test.each(ruleSets)('%s', async (ruleSet) => {
        const wanted = new Map(rows.map((row) => [row, withoutHook(row, ruleSet, host)]));
        // Here a denial ends agy's prompt, so each step has a turn of its own.
        await check(rig, wanted, () =>
          playAgy(
            rig,
            ruleSet,
            rows.map((row) => [row]),
          ),
        );
      });
    },
  );

  describe('a host that is killed while the hook waits', () => {
    const rig = useTable(host, { files: approvingHook });

    test.each([{ run: 'touch killed' }, { write: 'killed', content: 'x' }, { read: '.env' }])('%j', async (step) => {
      writeFiles(rig.box.project, files);
      const { chat, heard } = await rig.chat({ agent: 'careful' });
      void chat.send(rig.on('be killed', step, { say: 'done' }));
      await chat.nextPermission();
      await rig.server.restart('SIGKILL');
      await until('agy to exit', () => heard().every(({ pid }) => !isAlive(pid)));
      expect(rig.sim.received('tool')).toEqual([]);
      expect(rig.file('killed')).toBeUndefined();
    });
  });
});

/** A step that agy does not ask about by itself can only be noticed, and only a denial or plan mode counts then. */
function withoutHook(row: Row, ruleSet: RuleSet, host: Host): Outcome {
  const { step } = row;
  const outcome = expected(row, 'agy', ruleSet, host) as Outcome;
  const isUnasked =
    'read' in step ? !/outside|exit/.test(step.read) : !['write', 'edit', 'run', 'asks'].some((key) => key in step);
  if (!isUnasked) return outcome;
  return outcome === 'deny' || (ruleSet === 'plan' && 'tool' in step) ? 'stop' : 'run';
}

/** Every prompt is rejected, so the disk must show the steps that the rules allow, and no others. */
async function check(rig: Rig, wanted: Outcomes, play: () => Promise<Outcomes>): Promise<void> {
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

async function playNative(rig: Rig, host: Host, agent: RuleSet, tried: Row[]): Promise<Outcomes> {
  other.script('the table', ...tried.map(({ step }) => nativeCall(step, host)), 'done');
  const { chat } = await rig.chat({ model: 'other/model', agent, title: 'Table' });
  const asked = new Set<number>();
  const { tools } = await rejectingPrompts(chat, 'the table', async () => {
    asked.add((await chat.messages()).flatMap((message) => message.tools).length - 1);
  });
  // OpenCode 1 turns a call to a tool that the rules have removed into one to `invalid`.
  const ran = (index: number) => tools[index]?.status === 'completed' && tools[index].name !== 'invalid';
  return new Map(tried.map((row, index) => [row, asked.has(index) ? 'ask' : ran(index) ? 'run' : 'deny']));
}

async function playAgy(rig: Rig, agent: RuleSet, turns: Row[][]): Promise<Outcomes> {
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
async function rejectingPrompts(chat: Chat, text: string, onPrompt: () => unknown): Promise<Reply> {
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
