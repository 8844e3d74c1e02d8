import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { repository, runScript, testExamples } from '../packages/opencode-adapter/test/library/examples.ts';
import { installProgram } from '../scripts/hosts/install.ts';
import { pack } from './harness/pack.ts';

const run = promisify(execFile);
/** AI SDK 7 needs Node 22, which also runs TypeScript as it is. */
const nodeVersion = '22.24.0';
let node: string[];

beforeAll(async () => {
  const name = `node-${process.platform === 'darwin' && process.arch === 'arm64' ? 'bin-darwin' : process.platform}-${process.arch}`;
  node = [
    await installProgram(`${name}@${nodeVersion}`, `node-${nodeVersion}`, join('node_modules', name, 'bin/node')),
  ];
});

const misuse = `
import { type AgyCallOptions, createAgyProvider, findAgyError } from 'opencode-agy-provider';
// @ts-expect-error
createAgyProvider({ permissions: 'sometimes' });
// @ts-expect-error
createAgyProvider({ onPermission: ({ action }) => action.command === 'ls' });
// @ts-expect-error
createAgyProvider()('default').noSuchField;
// @ts-expect-error
({ sessionID: 'a' }) satisfies AgyCallOptions;
// @ts-expect-error
findAgyError(0)?.kind === 'no-such-kind';
`;

describe.each(['6.0.347', '7.1.21'])('installed beside ai %s', (version) => {
  let project: string;

  async function runCode(code: string) {
    const script = join(mkdtempSync(join(project, 'script-')), 'main.js');
    const imports = `import { generateText, streamText } from 'ai';
      import { createAgyProvider, findAgyError } from 'opencode-agy-provider';
      globalThis.AI_SDK_LOG_WARNINGS = false;
      const model = createAgyProvider()('gemini-3.8-flash');`;
    writeFileSync(script, imports + code);
    return runScript(node, script);
  }

  beforeAll(async () => {
    project = mkdtempSync(join(tmpdir(), 'agy-user-'));
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    const packages = [`ai@${version}`, 'zod@4', '@types/node@22', pack(mkdtempSync(join(project, 'pack-')))];
    await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...packages], { cwd: project });
    cpSync(join(project, 'node_modules/opencode-agy-provider/examples'), project, { recursive: true });
    return () => rmSync(project, { recursive: true, force: true });
  });

  testExamples(() => ({ node, folder: project }));

  test('the examples type-check, and misuse does not', async () => {
    writeFileSync(join(project, 'misuse.ts'), misuse);
    const compilerOptions = { strict: true, module: 'nodenext', types: ['node'], skipLibCheck: true, noEmit: true };
    writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['*.ts'] }));
    const result = await run(join(repository, 'node_modules/.bin/tsc'), ['-p', project]).catch((error) => error);
    expect(result.stdout + result.stderr).toBe('');
  });

  test('the warning of an effort that nobody chose reaches a stream', async () => {
    const { stdout } = await runCode(`console.log(await streamText({ model, prompt: 'go' }).warnings);`);
    expect(stdout).toContain('No effort was given');
  });

  test.runIf(version.startsWith('7'))('`reasoning` chooses the effort', async () => {
    const { sim } = await runCode(`await generateText({ model, prompt: 'go', reasoning: 'low' });`);
    expect(sim.prompts()).toMatchObject([{ model: 'gemini-3.8-flash-low' }]);
  });

  test.runIf(version.startsWith('7'))('a file can be inline text, and no reference', async () => {
    const { sim, stdout } = await runCode(`
      const send = (data) => generateText({ model, messages: [{ role: 'user', content: [{ type: 'file', mediaType: 'text/plain', data }] }] });
      await send({ type: 'text', text: 'wälnut' });
      await send({ type: 'reference', reference: { other: 'file-1' } }).catch((error) => console.log(findAgyError(error).what));`);
    expect(sim.prompts()).toMatchObject([{ text: expect.stringContaining('wälnut') }]);
    expect(stdout).toContain('uploaded to a provider');
  });
});
