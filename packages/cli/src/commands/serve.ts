import { join } from 'node:path';
import { quote } from '@opencode-agy/engine/quote';
import { type Gateway, startGateway } from '@opencode-agy/gateway';
import { openOptions, withPrices } from '../config/user-config.ts';
import { badInput } from '../errors/errors.ts';
import { keyVariable } from '../gateway/clients.ts';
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
  const ids = (await models.list()).map(({ id }) => id);
  const [model = 'default'] = ids;
  const key = `"$${keyVariable}"`;
  const section = (title: string, ...lines: string[]): string[] => [
    '',
    paint('bold', title),
    ...lines.map((line) => `  ${line}`),
  ];
  return [
    `agy is at ${paint('cyan', url)}, on the account "${models.account.name}". Ctrl+C stops it.`,
    ...section('Key', keyFile ? `export ${keyVariable}="$(cat ${quote(keyFile)})"` : `The one in ${keyVariable}`),
    ...section('Models', ids.join(', ')),
    ...section(
      "Claude Code, or Anthropic's SDK",
      `export ANTHROPIC_BASE_URL=${url} ANTHROPIC_AUTH_TOKEN=${key}`,
      `claude --model ${quote(model)} --permission-mode default`,
    ),
    ...section(
      'Codex',
      `codex -m ${quote(model)} -c web_search=disabled -c model_provider=agy \\`,
      `  -c "model_providers.agy={name='agy',base_url='${url}/v1',env_key='${keyVariable}'}"`,
    ),
    ...section(
      "pi, or OpenAI's SDK",
      `export OPENAI_BASE_URL=${url}/v1 OPENAI_API_KEY=${key}`,
      'pi needs these as a provider in its models.json.',
    ),
    '',
    '`opencode-agy launch claude | codex | pi` sets a client up fully, for one run.',
    '',
  ];
}
