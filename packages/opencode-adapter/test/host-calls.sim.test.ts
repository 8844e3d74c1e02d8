// Every recorded call of both hosts, made after the recorded call that came before it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { rig } from './rig.ts';

const shared = process.env.AGY_SHARED;
const goOn = /^Your last turn was interrupted/;
const seeded = (rest: string) => new RegExp(`^You are joining.*${rest}$`, 's');
const summary = /^Below is a chat that is to be summarised.*<chat_history>.*summary alone\.$/s;

/** The recording; what came before it: another recording, or its own first so many messages; what agy then gets. */
type Row = [name: string, before: string | number | undefined, sent: string | RegExp | undefined];

const v1: Row[] = [
  ['first-turn', undefined, 'first'],
  ['first-turn-no-hooks', undefined, 'hello world'],
  ['title', undefined, undefined],
  ['second-turn', 'first-turn', 'second'],
  ['after-fork', 'second-turn', seeded('first.*second.*in fork')],
  ['after-undo', 'second-turn', 'third, after undo'],
  ['after-model-switch', 'after-undo', 'other model'],
  ['compaction', 'after-model-switch', summary],
  ['auto-compaction', undefined, summary],
  ['auto-compaction-continue', undefined, undefined],
  ['after-compaction', undefined, seeded('Stub summary.*post compaction')],
  ['after-compaction-with-tail', undefined, seeded('Stub summary.*turn4.*turn5.*next')],
  ['after-abort', 2, 'after abort'],
  ['after-error', 2, 'after error'],
  ['queued-messages', 2, /^queued one\s+queued two$/],
  ['after-queued', 'queued-messages', 'later'],
  ['after-provider-executed-tools', 2, 'next'],
  ['after-tool-result', 2, /last tool calls.*from-host.*Go on/s],
  ['after-user-shell', undefined, /^I ran this in my shell:\necho hi\s+Its output:\nhi\s+after shell$/],
  ['file-mention', undefined, /^see @a\.txt.*1: a/s],
  ['image', undefined, 'look'],
  ['image-unsupported', 'image', /^look again\s+\["dot\.png" was attached/],
  ['plan-mode', undefined, 'plan one'],
  ['plan-second-turn', 'plan-mode', 'plan two'],
  ['plan-to-build', 'plan-second-turn', 'build it'],
  ['plan-to-build-second-turn', 'plan-to-build', 'build more'],
  ['subagent', undefined, 'hello child'],
];

const v2: Row[] = [
  ['01-first-turn', undefined, 'first turn'],
  ['02-second-turn', '01-first-turn', 'second turn'],
  ['03-image', '02-second-turn', /^look at this.*p\.png.*a\.txt\s+hello\s*$/s],
  ['04-title', undefined, undefined],
  ['05-compaction', '13-after-model-switch', summary],
  ['06-plan-mode', '10-after-abort-before-output', 'plan something'],
  ['07-after-tool-result', -2, /last tool calls.*1: hello.*Go on/s],
  ['08-after-abort', -2, 'after abort'],
  [
    '09-after-provider-executed-tools',
    '07-after-tool-result',
    /^Since your last turn.*PEXEC.*after provider-executed tools$/s,
  ],
  ['10-after-abort-before-output', '08-after-abort', /^LATE\s+after early abort$/],
  ['11-back-to-build', -3, 'build it'],
  ['12-after-instructions-change', '11-back-to-build', 'after AGENTS.md edit'],
  ['13-after-model-switch', '12-after-instructions-change', /^Since your last turn.*"low now".*other model$/s],
  ['14-after-compaction', undefined, seeded('stub summary.*after compaction')],
  ['15-retry-after-partial-output', 2, goOn],
  ['16-after-synthetic-message', 2, /^models refreshed\s+after command$/],
  ['17-forked-session', '16-after-synthetic-message', seeded('after command.*forked')],
  ['18-subagent', undefined, /sub task$/],
  ['19-after-auto-compaction', undefined, seeded('stub summary.*next.*is not finished.*')],
  ['20-resume-after-service-restart', 2, goOn],
  ['21-with-message-ids', 4, 'three'],
  ['22-after-undo', '21-with-message-ids', seeded('"one".*two edited')],
  ['23-late-plan-reminder', '22-after-undo', undefined],
];

describe.skipIf(!shared).each([
  ['v1', v1],
  ['v2', v2],
] as const)('recorded calls of %s', (host, rows) => {
  const folder = join(shared ?? '', 'opencode', `${host}-captures`);

  test('are all in the table', () => {
    const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
    expect(rows.map(([name]) => `${name}.json`).sort()).toEqual(names.sort());
  });

  test('give agy what is new, once', async () => {
    const { send, sim, directory } = rig(
      {},
      { automation: true, limits: { interactive: { maxPerWindow: 0 }, automated: { minIntervalMs: 0, jitterMs: 0 } } },
    );
    for (const [name, before, sent] of rows) {
      const play = (recording: string, length?: number) => {
        const text = readFileSync(join(folder, `${recording}.json`), 'utf8');
        // Each row is a chat of its own.
        const parsed = JSON.parse(text.replaceAll('/home/user/project', directory).replaceAll('"ses_', `"ses_${name}`));
        const { prompt, headers, tools } = parsed.options ?? parsed;
        return send(prompt.slice(0, length), { headers, tools });
      };
      if (before !== undefined) await (typeof before === 'string' ? play(before) : play(name, before));
      const earlier = sim.prompts().length;
      const { error, text } = await play(name);
      const expected = sent === undefined ? [] : [typeof sent === 'string' ? sent : expect.stringMatching(sent)];
      expect
        .soft({
          name,
          error,
          sent: sim
            .prompts()
            .slice(earlier)
            .map((prompt) => prompt.text),
        })
        .toEqual({ name, sent: expected });
      if (name.includes('title')) expect(text).toMatch(/^first( turn)?$/);
      if (/plan-mode|plan-second/.test(name)) expect(sim.prompts().at(-1)?.mode).toBe('plan');
    }
    expect(JSON.stringify(sim.prompts())).not.toMatch(/system-reminder|You are opencode|running in OpenCode/);
  });
});
