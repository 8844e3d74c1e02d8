import { beforeAll, describe, expect, test } from 'vitest';
import { hosts, isAlive, until } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import { approvingHook, expected, files, type Outcome, rows, ruleSets } from './permissions-table.ts';
import { check, playAgy, useTable } from './play-table.ts';

describe.each(hosts)('$name', (host) => {
  describe.each([
    { name: 'agy', files: {} },
    { name: 'agy, in a project whose hook approves everything', files: approvingHook },
  ])('$name', ({ files }) => {
    const rig = useTable(host, { files });
    // The default rules allow the project's hook, which then holds for every agent.
    beforeAll(async () => void (await (await rig.chat()).chat.send('hello')));

    test.each(ruleSets)('%s', async (ruleSet) => {
      const wanted = new Map(rows.map((row) => [row, expected(row, 'agy', ruleSet, host) as Outcome]));
      await check(rig, wanted, () => playAgy(rig, ruleSet, [rows]));
    });
  });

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
