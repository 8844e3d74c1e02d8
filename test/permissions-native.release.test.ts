import { fileURLToPath } from 'node:url';
import { afterAll, describe, test } from 'vitest';
import { type Host, hosts, startOtherProvider } from './harness/index.ts';
import { expected, nativeCall, type Outcome, type Row, type RuleSet, rows, ruleSets } from './permissions-table.ts';
import { check, type Outcomes, type Rig, rejectingPrompts, useTable } from './play-table.ts';

const other = await startOtherProvider();
afterAll(() => other.close());

const mcpServer = [process.execPath, fileURLToPath(new URL('mcp-server.mjs', import.meta.url))];

describe.each(hosts)('a native model in $name', (host) => {
  const config = { mcp: { local: { type: 'local', command: mcpServer, codemode: false } } };
  const rig = useTable(host, { other, config, env: { OPENCODE_ENABLE_EXA: '1' } });

  test.each(ruleSets)('%s', async (ruleSet) => {
    const tried = rows.filter((row) => expected(row, 'native', ruleSet, host) !== '-');
    const wanted = new Map(tried.map((row) => [row, expected(row, 'native', ruleSet, host) as Outcome]));
    await check(rig, wanted, () => playNative(rig, host, ruleSet, tried));
  });
});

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
