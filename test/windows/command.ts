import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { obedient } from '../../packages/cli/test/obedient.ts';
import { installAgy, runCommand, write } from './user.ts';

export const commandChecks = {
  'setup, doctor, models and accounts work, and setup --remove gives the config back'() {
    const sim = installAgy();
    write(join(sim.dir, 'opencode.cmd'), '@if "%~1"=="--version" (echo 1.19.5) else (echo agy/default)\r\n');
    write('opencode.cmd', '@echo 1.0.0\r\n');
    const config = join(homedir(), '.config', 'opencode', 'opencode.json');
    const before = '{\r\n  // Mine\r\n  "theme": "system"\r\n}\r\n';
    write(config, before);
    process.env.WORK_KEY = 'made-up-work-key';

    assert.match(runCommand('setup', '--yes'), /Found OpenCode 1\.19\.5/);
    assert.match(readFileSync(config, 'utf8'), /"plugin": \["C:\\\\my app\\\\.*"\]\r\n/);
    assert.match(runCommand('doctor'), /Found no problems/);
    assert.match(runCommand('models'), /gemini-3\.8-flash/);
    runCommand('accounts', 'add', 'work', '--auth', 'api-key', '--api-key-env', 'WORK_KEY');
    assert.match(runCommand('accounts', 'list'), /work/);
    runCommand('accounts', 'remove', 'work', '--yes');
    runCommand('setup', '--remove');
    assert.equal(readFileSync(config, 'utf8'), before);
  },

  'doctor --live passes on an agy that does as it is told'() {
    installAgy({ rules: Object.entries(obedient).map(([when, steps]) => ({ when, steps })) });
    runCommand('setup', '--yes');
    const findings: { name: string; status: string }[] = JSON.parse(runCommand('doctor', '--live', '--yes', '--json'));
    assert.equal(findings.find(({ name }) => name === 'Hook')?.status, 'ok');
    assert.deepEqual(
      findings.filter(({ name, status }) => status !== 'ok' && !/^(OpenCode|Models)$/.test(name)),
      [],
    );
  },

  "launch hands a client's .cmd file its arguments"() {
    const sim = installAgy();
    write(join(sim.dir, 'codex.cmd'), '@node "%~dp0codex.js" %*\r\n');
    write(join(sim.dir, 'codex.js'), 'console.log(JSON.stringify(process.argv.slice(2)))');
    write(
      join(homedir(), '.config', 'opencode', 'opencode.json'),
      '{"provider":{"agy":{"options":{"automation":true}}}}',
    );
    const args: string[] = JSON.parse(
      runCommand('launch', 'codex', '--model', 'gemini-3.8-flash', '--', 'fix "a" & b'),
    );
    assert.equal(args.at(-1), 'fix "a" & b');
    assert.ok(args.includes('model="gemini-3.8-flash"'), args.join(' '));
  },
};
