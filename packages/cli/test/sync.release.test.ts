import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasTerminal, onTerminal } from './on-terminal.ts';
import { createUser, filesWith } from './user.ts';

const local = { type: 'local', command: ['npx', 'docs-server'] };
const copied = { command: 'npx', args: ['docs-server'] };
const skill = (name: string) => `---\nname: ${name}\ndescription: Helps.\n---\n`;

function userWith(config: object, settings: Parameters<typeof createUser>[1] = {}) {
  const user = createUser({}, settings);
  user.write(config);
  const agyConfig = join(user.home, '.gemini', 'config');
  const file = join(agyConfig, 'mcp_config.json');
  return {
    ...{ ...user, agyConfig, file },
    sync: (...flags: string[]) => user.run('sync', '--yes', ...flags),
    servers: () => user.config(file).mcpServers,
  };
}

describe.concurrent('sync', () => {
  test('shows the changes and writes nothing without a yes', async () => {
    const user = userWith({ mcp: { docs: local } });
    const { code, stdout } = await user.run('sync');
    expect(stdout).toMatch(/\+ docs +npx docs-server/);
    expect(code).toBe(2);
    expect(existsSync(user.agyConfig)).toBe(false);
  });

  test('copies servers, and says which secrets it writes without showing them', async () => {
    const mcp = {
      docs: { ...local, environment: { DOCS_KEY: '{env:KEY}' } },
      db: { type: 'local', command: ['db', '{env:KEY}'] },
      servers: {
        web: { type: 'remote', url: 'https://web.invalid/mcp?k=planted', headers: { Authorization: 'planted' } },
      },
    };
    const user = userWith({ mcp }, { env: { KEY: 'planted' } });
    user.write('', user.file);
    const { stdout, stderr } = await user.sync();
    expect(user.config(user.file)).toEqual({
      mcpServers: {
        docs: { ...copied, env: { DOCS_KEY: 'planted' } },
        db: { command: 'db', args: ['planted'] },
        web: { serverUrl: 'https://web.invalid/mcp?k=planted', headers: { Authorization: 'planted' } },
      },
    });
    expect(stdout).toMatch(/plain text.*docs \(DOCS_KEY\); db \(its arguments\); web \(its URL, Authorization\)/);
    expect(stdout + stderr).not.toContain('planted');
    expect(filesWith('planted', user.stateDir)).toEqual([]);
    expect(statSync(user.file).mode & 0o777).toBe(0o600);
  });

  test('skips what agy cannot use, and says why', async () => {
    const remote = { type: 'remote', url: 'https://web.invalid/mcp' };
    const mcp = {
      oauth: { ...remote, oauth: {} },
      sse: { ...remote, url: 'https://web.invalid/sse' },
      unset: { ...remote, headers: { Authorization: 'Bearer {env:UNSET}' } },
      relative: { ...local, cwd: 'tools' },
      wrong: { type: 'local', command: 'npx docs-server' },
      off: { ...local, disabled: true },
    };
    const user = userWith({ mcp, permission: { skill: { 'secret*': 'deny' } } });
    user.write(skill('secrets'), 'skills/secrets/SKILL.md');
    user.write('---\nname: [torn\n---\n', 'skills/torn/SKILL.md');
    const { stdout } = await user.sync();
    for (const line of [
      /oauth .*OAuth/,
      /sse .*SSE/,
      /unset .*UNSET.*not set/,
      /relative .*"cwd"/,
      /wrong .*"command"/,
    ])
      expect(stdout).toMatch(line);
    expect(stdout).toMatch(/secrets .*rules restrict it/);
    expect(stdout).toMatch(/not valid YAML, in .*torn\/SKILL.md/);
    expect(existsSync(user.agyConfig)).toBe(false);
  });

  test.each([
    [{ permission: 'ask' }, false],
    [{ permission: { '*': 'deny' } }, false],
    [{ tools: { skill: false } }, false],
    [{ agent: { plan: { permission: { skill: { 'dep*': 'deny' } } } } }, false],
    [{ permission: { '*': 'ask', skill: 'allow' } }, true],
    [{ agent: { reader: { permission: { '*': 'deny', read: 'allow' } } } }, true],
  ])('under %j, whether a skill is linked is %s', async (config, isLinked) => {
    const user = userWith(config);
    user.write(skill('deploy'), 'skills/deploy/SKILL.md');
    await user.sync();
    expect(existsSync(join(user.agyConfig, 'skills', 'deploy'))).toBe(isLinked);
  });

  test("a password among a server's arguments is announced, and not shown", async () => {
    const server = (...args: string[]) => ({ type: 'local', command: ['db-server', ...args] });
    const { stdout } = await userWith({ mcp: { a: server('--pass', 'hunter2'), b: server('-phunter2') } }).sync();
    expect(stdout).not.toContain('hunter2');
    expect(stdout).toContain('a (its arguments); b (its arguments)');
  });

  test("follows a change, a removal and a disabling, and leaves the user's entries alone", async () => {
    const user = userWith({ mcp: { changed: local, removed: local, disabled: local, edited: local, theirs: local } });
    const theirs = { command: 'their-own' };
    user.write({ mcpServers: { theirs } }, user.file);
    await user.sync();
    const edited = { ...copied, disabled: true };
    user.write(
      { mcpServers: { ...user.servers(), edited, removed: { args: copied.args, command: 'npx' } } },
      user.file,
    );
    user.write({ mcp: { changed: { ...local, command: ['new'] }, disabled: { ...local, enabled: false } } });
    await user.sync();
    expect(user.servers()).toEqual({ theirs, edited, changed: { command: 'new', args: [] } });
  });

  test('links global skills, follows their removal, and keeps the link of one that breaks', async () => {
    const user = userWith({});
    const links = join(user.agyConfig, 'skills');
    for (const name of ['kept', 'gone', 'theirs']) user.write(skill(name), `skills/${name}/SKILL.md`);
    user.write(skill('claude'), join(user.home, '.claude/skills/claude/SKILL.md'));
    user.write(skill('local'), join(user.project, '.opencode/skills/local/SKILL.md'));
    user.write('their own', join(links, 'theirs/SKILL.md'));
    await user.sync();
    expect(readlinkSync(join(links, 'kept'))).toBe(user.configPath('skills/kept'));
    rmSync(user.configPath('skills/gone'), { recursive: true });
    user.write('no front matter', 'skills/kept/SKILL.md');
    await user.sync();
    expect(readdirSync(links)).toEqual(['claude', 'kept', 'theirs']);
    await user.sync('--remove');
    expect(readdirSync(links)).toEqual(['theirs']);
    expect(user.read('skills/kept/SKILL.md')).toBe('no front matter');
  });

  test.each([
    undefined,
    '',
    '{"mcpServers":{"mine":{"command":"x"}}}',
    '{\r  "other": 1\r}\r',
    '{\r\n\t// mine\r\n\t"mcpServers": {\r\n\t\t"mine": { "command": "x" }\r\n\t}\r\n}\r\n',
  ])('--remove gives back the file %j', async (before) => {
    const user = userWith({ mcp: { docs: local } });
    if (before !== undefined) user.write(before, user.file);
    await user.sync();
    user.write({ mcp: { docs: { ...local, command: ['other'] }, more: local } });
    await user.sync();
    expect((await user.sync()).stdout).toContain('Nothing to change');
    await user.sync('--remove');
    expect(existsSync(user.file) ? readFileSync(user.file, 'utf8') : undefined).toBe(before);
  });

  test('--remove keeps what the user has added since', async () => {
    const user = userWith({ mcp: { docs: local } });
    user.write('{}', user.file);
    await user.sync();
    user.write({ mcpServers: { ...user.servers(), mine: copied } }, user.file);
    await user.sync('--remove');
    expect(user.servers()).toEqual({ mine: copied });
  });

  test('restores the file when a later step fails', async () => {
    const user = userWith({ mcp: { docs: { ...local, environment: { KEY: 'x' } } } });
    user.write(skill('one'), 'skills/one/SKILL.md');
    user.write('{"mcpServers":{}}', user.file);
    user.write('a file in place of the folder', join(user.agyConfig, 'skills'));
    const { mode } = statSync(user.file);
    expect((await user.sync()).stderr).toMatch(/skills.*agy's config is as it was/);
    expect(user.read(user.file)).toBe('{"mcpServers":{}}');
    expect(statSync(user.file).mode).toBe(mode);
  });

  test.each(['opencode.json', '../../project/opencode.json', '../../.gemini/config/mcp_config.json'])(
    'names %s when it does not parse, and changes nothing',
    async (name) => {
      const user = userWith({ mcp: { docs: local } });
      await user.sync();
      user.write(skill('one'), 'skills/one/SKILL.md');
      user.write('{"mcp": {', name);
      const before = user.read(user.file);
      expect(await user.sync()).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`${user.configPath(name)} is not valid JSON`),
      });
      expect(user.read(user.file)).toBe(before);
      expect(readdirSync(user.agyConfig)).toEqual(['mcp_config.json']);
    },
  );

  test('also serves an account for which agy has made a config folder of its own', async () => {
    const options = { accounts: { work: { auth: 'enterprise' } } };
    const user = userWith({ mcp: { docs: local }, provider: { agy: { options } } });
    const own = join(user.stateDir, 'accounts/work/gemini/config');
    mkdirSync(own, { recursive: true });
    await user.sync();
    expect(user.config(join(own, 'mcp_config.json'))).toEqual({ mcpServers: { docs: copied } });
  });

  test("--yes copies none of a project's servers, and a project cannot change one of the user's", async () => {
    const user = userWith({ mcp: { docs: local } });
    const theirs = { type: 'local', command: ['./run.sh'] };
    user.write({ mcp: { docs: theirs, cloned: theirs } }, join(user.project, 'opencode.json'));
    expect((await user.sync()).stderr).toMatch(/mcp\.cloned: .*run\.sh/);
    expect(user.servers()).toEqual({ docs: copied });
  });

  test('doctor names the servers that agy lacks, until they are copied', async () => {
    const user = userWith({ mcp: { docs: local } });
    const finding = async () =>
      (await user.json('doctor')).find(({ name }: { name: string }) => name === 'MCP servers');
    expect(await finding()).toMatchObject({ status: 'warn', detail: 'agy lacks docs' });
    await user.sync();
    expect(await finding()).toMatchObject({ status: 'ok' });
  });
});

test.runIf(hasTerminal)(
  "a project's server is copied once it is seen and trusted, and a run elsewhere keeps it",
  async () => {
    const user = userWith({});
    user.write({ mcp: { docs: local } }, join(user.project, 'opencode.json'));
    await onTerminal(user, 'sync', [
      ['Do you trust this project', 'y'],
      ['Make 1 change', 'y'],
    ]);
    await user.runIn(user.home, 'sync', '--yes');
    expect(user.servers()).toEqual({ docs: { ...copied, cwd: realpathSync(user.project) } });
  },
);
