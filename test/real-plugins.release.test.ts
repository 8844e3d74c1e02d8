// Two plugins from npm that rewrite what a model is sent. They are installed once, and run with their network use off.
import { dirname } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { installProgram } from '../scripts/hosts/install.ts';
import { hosts } from './harness/index.ts';
import { flash, openRig } from './rig.ts';

const offlineOmo = {
  telemetry: false,
  auto_update: false,
  disabled_mcps: ['websearch', 'context7', 'grep_app', 'lsp', 'codegraph'],
  disabled_hooks: ['auto-update-checker', 'ast-grep-sg-provision', 'codegraph-bootstrap', 'comment-checker'],
  codegraph: { enabled: false },
  model_capabilities: { enabled: false },
};

const plugins = [
  {
    name: '@tarquinen/opencode-dcp',
    version: '3.1.14',
    // Its peers for the TUI conflict, and its server needs only this one.
    more: ['--legacy-peer-deps', '@opencode-ai/plugin@1.15.13'],
    files: { '.opencode/dcp.json': JSON.stringify({ autoUpdate: false }) },
    trace: /<dcp-message-id>/,
  },
  {
    name: 'oh-my-opencode',
    version: '4.19.4',
    more: [],
    files: { '.omo/omo.jsonc': JSON.stringify({ '[opencode]': offlineOmo }) },
    trace: /ultrawork-mode/,
  },
];

describe.each(plugins)('beside $name $version', ({ name, version, more, files, trace }) => {
  test.each(hosts)('a chat in $name stays in one conversation, through steering and compaction', async (host) => {
    const folder = `${name.split('/').at(-1)}-${version}`;
    const manifest = await installProgram([`${name}@${version}`, ...more], folder, `node_modules/${name}/package.json`);
    const { box, sim, close } = await openRig(host, {
      files,
      env: { OMO_DISABLE_POSTHOG: '1' },
      config: { model: flash, plugin: [dirname(manifest)] },
    });
    onTestFinished(close);
    const steps = [{ run: 'echo built', until: 'go' }, { say: 'Built.' }];
    sim.script({ rules: [{ when: 'second', steps }] });
    const server = await box.serve();
    const chat = await server.newChat({ model: flash });

    const replies = [await chat.send('first, ultrawork')];
    const building = chat.send('second');
    await chat.streamed('echo built');
    const steering = chat.send('third');
    await sim.until((record) => record.type === 'request' && JSON.stringify(record).includes('"third'));
    sim.open('go');
    replies.push(await building, await steering);
    sim.script({ rules: [{ when: 'is to be summarised', steps: [{ say: '## Objective\n- A summary' }] }] });
    replies.push(await chat.compact(), await chat.send('fourth'), await chat.send('fifth'));

    const heard = sim.prompts().filter(({ conversationId }) => conversationId === sim.prompts()[0]?.conversationId);
    const messages = heard.flatMap(({ text }) => text.match(/^(first,|second|third|fourth|fifth)/gm) ?? []);
    expect(messages).toEqual(['first,', 'second', 'third', 'fourth', 'fifth']);
    expect(replies.flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(replies.map(({ reasoning }) => reasoning).join()).not.toContain('⟲');
    expect(sim.received('tool').at(-1)?.result).toContain('built');
    // Both are written for OpenCode 1 alone. OpenCode 2 refuses to load them, and goes on.
    expect(trace.test(heard[0]?.text ?? '')).toBe(host.major === 1);
  });
});
