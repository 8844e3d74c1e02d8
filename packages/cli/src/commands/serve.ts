import { join } from 'node:path';
import { quote } from '@opencode-agy/engine/quote';
import { type Gateway, startGateway } from '@opencode-agy/gateway';
import { openOptions, withPrices } from '../config/user-config.ts';
import { badInput } from '../errors/errors.ts';
import { claudeFlags, claudeVariables, codexSettings, keyVariable, noProxy } from '../gateway/clients.ts';
import { keptKey } from '../gateway/kept-key.ts';
import { paint, print } from '../terminal/output.ts';

export async function serve({ port }: { port: string }): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw badInput('--port must be a number from 0 to 65535.');
  const options = await openOptions();
  const keyFile = join(options.stateDir, 'gateway.key');
  const givenKey = process.env[keyVariable]?.trim();
  const log = (line: string): void => print(`${paint('dim', new Date().toTimeString().slice(0, 8))} ${line}`);
  const gateway = await startGateway({ options, key: givenKey || keptKey(keyFile), port: Number(port), log }).catch(
    (error) => {
      throw error.code === 'EADDRINUSE' ? badInput(`Port ${port} is in use. Choose another with --port.`) : error;
    },
  );
  withPrices(gateway.engine);
  try {
    // Not `once`: the engine's exit hook ends the process when it finds no other listener.
    const stopped = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
    void gateway.warm();
    print(...(await directions(gateway, givenKey ? undefined : keyFile)));
    await stopped;
  } finally {
    await gateway.close();
  }
}

async function directions({ url, models }: Gateway, keyFile?: string): Promise<string[]> {
  const listed = await models.list();
  const key = `"$${keyVariable}"`;
  const to = { url, key, model: listed[0] ?? (await models.describe('default')), others: [] };
  const variables = Object.entries(claudeVariables(to)).map(
    ([name, value]) => `${name}=${value === key ? key : quote(value)}`,
  );
  const command = (lines: string[]): string[] => lines.join(' \\\n  ').split('\n');
  const section = (title: string, ...lines: string[]): string[] => [
    '',
    paint('bold', title),
    ...lines.map((line) => `  ${line}`),
  ];
  return [
    `agy is at ${paint('cyan', url)}, on the account "${models.account.name}". Ctrl+C stops it.`,
    ...section(
      'For every client',
      keyFile ? `export ${keyVariable}="$(cat ${quote(keyFile)})"` : `# The key is in ${keyVariable}.`,
      `export NO_PROXY=${quote(noProxy)} no_proxy=${quote(noProxy)}`,
    ),
    ...section('Models', listed.map(({ id }) => id).join(', ')),
    ...section('Claude Code', ...command([...variables, ['claude', ...claudeFlags()].join(' ')])),
    ...section('Codex', ...command(['codex', ...codexSettings(to).map((setting) => `-c ${quote(setting)}`)])),
    ...section("Anthropic's SDK", `export ANTHROPIC_BASE_URL=${url} ANTHROPIC_AUTH_TOKEN=${key}`),
    ...section(
      "pi, or OpenAI's SDK",
      `export OPENAI_BASE_URL=${url}/v1 OPENAI_API_KEY=${key}`,
      'pi needs these as a provider in its models.json.',
    ),
    '',
    '`opencode-agy launch claude | codex | pi` does all this for one run.',
    '',
  ];
}
