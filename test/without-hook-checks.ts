import type { Scenario } from '@opencode-agy/agy-sim';
import { describe, expect, test } from 'vitest';
import { type Host, hosts } from './harness/index.ts';
import { expected, type Outcome, type Row, type RuleSet, rows, ruleSets } from './permissions-table.ts';
import { check, playAgy, useTable } from './play-table.ts';

export function testWithoutHook(hooks: Scenario['hooks']): void {
  describe.each(hosts)(`an agy whose hooks are ${hooks}, in $name`, (host) => {
    const rig = useTable(host, { scenario: { hooks } });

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
  });
}

/** A step that agy does not ask about by itself can only be noticed, and only a denial or plan mode counts then. */
function withoutHook(row: Row, ruleSet: RuleSet, host: Host): Outcome {
  const { step } = row;
  const outcome = expected(row, 'agy', ruleSet, host) as Outcome;
  const isUnasked =
    'read' in step ? !/outside|exit/.test(step.read) : !['write', 'edit', 'run', 'asks'].some((key) => key in step);
  if (!isUnasked) return outcome;
  return outcome === 'deny' || (ruleSet === 'plan' && 'tool' in step) ? 'stop' : 'run';
}
