import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Scenario } from '../../packages/agy-sim/src/index.ts';
import { cli, createUser } from '../../packages/cli/test/user.ts';
import { installProgram } from '../../scripts/hosts/install.ts';

const { platform, arch } = process;
const install = (name: string, spec: string, version: string, file: string): Promise<string> =>
  installProgram(`${spec}@${version}`, `${name}-${version}`, join('node_modules', file));

/** Claude Code and Bun are asked for by platform, which needs no install script. */
export async function installClients() {
  const claudePackage = `@anthropic-ai/claude-code-${platform}-${arch}`;
  const bunPackage = `@oven/bun-${platform}-${arch === 'arm64' ? 'aarch64' : arch}`;
  const [claude, codex, pi, bun] = await Promise.all([
    install('claude', claudePackage, '2.1.358', `${claudePackage}/claude`),
    install('codex', '@openai/codex', '0.177.4', '.bin/codex'),
    install('pi', '@earendil-works/pi-coding-agent', '1.11.0', '.bin/pi'),
    install('bun', bunPackage, '1.5.0', `${bunPackage}/bin/bun`),
  ]);
  return { claude, codex, pi, bun };
}

/** A private home with the three clients on its PATH. What they would send elsewhere ends at a proxy that refuses it. */
export async function userWithClients(programs: Awaited<ReturnType<typeof installClients>>, scenario: Scenario) {
  const proxy = createServer((_, response) => response.writeHead(403).end());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const proxyUrl = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const env = {
    ...{ HTTP_PROXY: proxyUrl, HTTPS_PROXY: proxyUrl, LANG: 'C.UTF-8', PI_OFFLINE: '1', PI_TELEMETRY: '0' },
    ...{ CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', GEMINI_KEY: 'made-up-google-key' },
  };
  const user = createUser(scenario, { env });
  const models = { 'gemini-3.8-flash': { limit: { context: 256_000 } } };
  user.setOptions({ accounts: { key: { auth: 'api-key', apiKeyEnv: 'GEMINI_KEY' } }, models });
  for (const name of ['claude', 'codex'] as const) symlinkSync(programs[name], join(user.sim.dir, name));
  // pi does not run on Node 20.
  writeFileSync(join(user.sim.dir, 'pi'), `#!/bin/sh\nexec '${programs.bun}' '${programs.pi}' "$@"\n`, { mode: 0o755 });

  function writeHome(path: string, content: string): void {
    mkdirSync(join(user.home, path, '..'), { recursive: true });
    writeFileSync(join(user.home, path), content);
  }

  function start(program: string, args: string[], more: object = {}) {
    const [command, ...first] = program === 'opencode-agy' ? [process.execPath, cli] : [program];
    const options = { cwd: user.project, env: { ...user.env, ...more } };
    const child = spawn(command as string, [...first, ...args], { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    // It writes to its home until it has ended.
    onTestFinished(async () => void (child.kill() && (await once(child, 'exit'))));
    const output = async () => (await Promise.all([text(child.stdout), text(child.stderr)])).join('\n');
    return { child, output };
  }

  return { ...user, writeHome, start };
}
