import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '@opencode-agy/agy-sim';
import { describe, expect, test } from 'vitest';
import { rig } from './rig.ts';

const jsonSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };

describe.each(['acp', 'headless'] as const)('over %s', (transport) => {
  const play = (steps: Step[], mended: Step[] = []) => {
    const rules = [
      { when: 'count', steps },
      { when: 'does not fit', steps: mended },
    ];
    return rig({ rules }, { transport, automation: true });
  };

  test('the text is only the JSON, and what agy said around it is thought', async () => {
    const { send, directory } = play([{ say: 'Let me look.' }, { read: 'a' }, { say: '```json\n{"n": 1}\n```' }]);
    writeFileSync(join(directory, 'a'), 'a');
    const { text, thoughts, notices } = await send(['count'], { jsonSchema });
    expect(text).toBe('{"n": 1}');
    expect(thoughts).toContain('Let me look.');
    expect(notices).toBe('');
  });

  test('an answer that does not fit is mended in the same turn', async () => {
    const { send, heard } = play([{ say: '{"n":"one"}' }], [{ say: '{"n":1}' }]);
    expect((await send(['count'], { jsonSchema })).text).toBe('{"n":1}');
    expect(heard()).toEqual([expect.stringContaining('count'), expect.stringContaining('/n must be number')]);
  });

  test('a second answer that does not fit fails the turn', async () => {
    const { send, heard } = play([{ say: 'One.' }], [{ say: '{"m":1}' }]);
    const { text, last } = await send(['count'], { jsonSchema });
    const message = expect.stringMatching(/asked to mend it: the value must have required property 'n'.*\{"m":1\}/);
    expect(last).toMatchObject({ outcome: 'failed', error: { kind: 'bad-output', message } });
    expect(text).toBe('');
    expect(heard()).toHaveLength(2);
  });
});

test('a schema that cannot be used fails before agy starts', async () => {
  const { send, sim } = rig();
  const { last } = await send(['count'], { jsonSchema: { $ref: '#/nowhere' } });
  expect(last).toMatchObject({ error: { kind: 'bad-input', message: expect.stringContaining('#/nowhere') } });
  expect(sim.starts()).toEqual([]);
});

test("agy's own failure is not mended", async () => {
  const { send, heard } = rig({ rules: [{ when: '', steps: [{ fail: 'UNAVAILABLE (code 503): No capacity' }] }] });
  expect((await send(['count'], { jsonSchema })).last).toMatchObject({ error: { kind: 'capacity' } });
  expect(heard()).toHaveLength(1);
});
