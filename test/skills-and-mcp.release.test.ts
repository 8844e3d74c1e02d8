import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { installHost } from '../scripts/hosts/install.ts';
import { hosts } from './harness/index.ts';
import { writeFiles } from './harness/sandbox-files.ts';
import { flash, useServer } from './rig.ts';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const skill = (name: string) =>
  `---\nname: ${name}\ndescription: Use when: ${name} comes up.\n---\nThe steps of ${name}.\n`;
const pdf = '%PDF-1.4\nthe report\n%%EOF\n';

describe.each(hosts)('$name', (host) => {
  const rig = useServer(host, () => ({
    options: { accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY' } }, models: { 'work/default': {} } },
    env: { WORK_KEY: 'a-made-up-key' },
    config: {
      permission: { skill: { secret: 'deny', risky: 'ask' }, external_directory: 'ask' },
      mcp: { loud: { type: 'local', command: [process.execPath, here('mcp-server.mjs')] } },
    },
    files: {
      'report.pdf': pdf,
      '.opencode/skills/release/SKILL.md': skill('release'),
      '.opencode/skills/secret/SKILL.md': skill('secret'),
      '.opencode/skills/risky/SKILL.md': skill('risky'),
      '.opencode/skills/torn/SKILL.md': '---\nname: [torn\n---\n',
      '.agents/skills/shared/SKILL.md': skill('shared'),
    },
  }));
  const inHome = (path: string) => join(rig.box.home, path);
  const linked = (file: string) => inHome(`.claude/skills/review/${file}`);

  // The host reads its skills when the first chat opens the project.
  beforeAll(async () => {
    writeFiles(inHome('R&D/review'), { 'SKILL.md': skill('review'), 'notes/list.md': 'the checklist' });
    mkdirSync(inHome('.claude/skills'), { recursive: true });
    symlinkSync(inHome('R&D/review'), inHome('.claude/skills/review'));
  });

  test('the first turn names the servers that agy lacks and a broken skill, and no later one does', async () => {
    const { reasoning } = await (await rig.chat()).chat.send('hello');
    expect(reasoning).toMatch(/lacks these MCP servers of yours: loud\..*opencode-agy sync/);
    expect(reasoning).toContain('torn/SKILL.md (its front matter is not valid YAML)');
    expect((await (await rig.chat()).chat.send('again')).reasoning).not.toMatch(/loud|torn/);
  });

  test('agy is told of the skills that it lacks and may use, and a warm turn keeps its session', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('one');
    const opened = rig.sim.received('request').length;
    await chat.send('two');
    const told = heard()[0]?.systemAppend ?? '';
    expect(told.match(/(?<=^- )\S+/gm)).toEqual(['release', 'review', 'risky']);
    expect(told).toContain(
      `(${join(rig.box.project, '.opencode/skills/release/SKILL.md')}): Use when: release comes up.`,
    );
    expect(
      rig.sim
        .received('request')
        .slice(opened)
        .map(({ method }) => method),
    ).toEqual(['session/prompt']);
  });

  test('agy reads the files of a linked global skill with no prompt', async () => {
    const { chat } = await rig.chat();
    const steps = [linked('SKILL.md'), linked('notes/list.md')].flatMap((read) => [
      { read },
      { sayResult: true as const },
    ]);
    expect((await chat.send(rig.on('use review', ...steps))).text).toMatch(/The steps of review.*the checklist/s);
  });

  test('a skill that the rules ask about raises their prompt', async () => {
    const { chat } = await rig.chat();
    const reply = chat.send(rig.on('use risky', { read: '.opencode/skills/risky/SKILL.md' }, { sayResult: true }));
    await (await chat.nextPermission()).reply('once');
    expect((await reply).text).toContain('The steps of risky');
  });

  test.runIf(host.major === 2)('a skill that is added during a chat reaches agy', async () => {
    const { chat, heard } = await rig.chat();
    await chat.send('before');
    writeFiles(rig.box.project, { '.opencode/skills/late/SKILL.md': skill('late') });
    await expect
      .poll(async () => (await chat.send('after')) && heard().at(-1)?.systemAppend, { timeout: 20_000 })
      .toContain('- late (');
  });

  test('a PDF reaches agy as a link to a copy', async () => {
    expect((await rig.server.models(flash)).find(({ id }) => id === flash)?.input).toContain('pdf');
    const { chat, heard } = await rig.chat();
    await chat.send('sum it up', { files: ['report.pdf'] });
    const path = fileURLToPath(/file:\S+staged\S+/.exec(heard()[0]?.text ?? '')?.[0] ?? '');
    expect(readFileSync(path, 'utf8')).toBe(pdf);
    expect((await chat.send(rig.on('read it', { read: path }, { sayResult: true }))).text).toContain('the report');
  });

  test("after `sync`, agy calls the user's server on any account, and has the global skill itself", async () => {
    const PATH = [dirname(await installHost(host.version)), rig.box.env.PATH].join(delimiter);
    execFileSync(process.execPath, [here('../dist/cli.js'), 'sync', '--yes'], {
      cwd: rig.box.project,
      env: { ...rig.box.env, PATH },
    });
    for (const model of [flash, 'agy/work/default']) {
      const { chat, heard } = await rig.chat({ model });
      const reply = chat.send(rig.on(`shout on ${model}`, { mcp: 'shout', args: { text: 'hi' } }, { sayResult: true }));
      await (await chat.nextPermission()).reply('once');
      expect((await reply).text).toContain('HI');
      expect(heard()[0]?.systemAppend).not.toContain('- review');
    }
  });
});
