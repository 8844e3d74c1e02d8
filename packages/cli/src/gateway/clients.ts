import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import { badInput } from '../errors/errors.ts';

export type ClientName = 'claude' | 'codex' | 'pi';

interface Model {
  id: string;
  name: string;
  contextTokens: number;
}

/** The gateway that a client is to use. */
export interface Connection {
  url: string;
  key: string;
  model: Model;
  others: Model[];
}

export interface Client {
  title: string;
  npmPackage: string;
  /** The arguments that point it at the gateway for one run. `write` makes a private file, and returns its path. */
  connect(to: Connection, userArgs: string[], write: (name: string, text: string) => string): string[];
}

export const keyVariable = 'AGY_GATEWAY_KEY';

/** A proxy would get the key and the chat, and could not reach the gateway. */
export const noProxy = [process.env.no_proxy ?? process.env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');

export const clients: Record<ClientName, Client> = {
  claude: { title: 'Claude Code', npmPackage: '@anthropic-ai/claude-code', connect: connectClaude },
  codex: {
    title: 'Codex',
    npmPackage: '@openai/codex',
    connect: (to) => codexSettings(to).flatMap((setting) => ['-c', setting]),
  },
  pi: { title: 'pi', npmPackage: '@earendil-works/pi-coding-agent', connect: connectPi },
};

/** In a file, because `env` in the user's own settings would beat the environment. */
function connectClaude(...[to, userArgs, write]: Parameters<Client['connect']>): string[] {
  // Claude Code reads only the last one. Merging would move the rules whose paths start at the file's folder.
  if (userArgs.some((arg) => /^--settings(=|$)/.test(arg)))
    throw badInput(
      'With --settings of your own, Claude Code would not use agy. Put them in .claude/settings.local.json, or use `opencode-agy serve`.',
    );
  const unproxied = [...unproxiedInClaude(), noProxy].join(',');
  const env = { ...claudeVariables(to), NO_PROXY: unproxied, no_proxy: unproxied };
  return ['--settings', write('settings.json', JSON.stringify({ env })), ...claudeFlags(userArgs)];
}

/** The lists in the user's settings, which ours replaces. */
function unproxiedInClaude(): string[] {
  const own = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json');
  return [own, '.claude/settings.json', '.claude/settings.local.json'].flatMap((path) => {
    const env = orUndefined(() => JSON.parse(readFileSync(path, 'utf8')).env);
    return env?.no_proxy || env?.NO_PROXY || [];
  });
}

export function claudeVariables({ url, key, model }: Connection): Record<string, string> {
  const each = (names: string[], value: string): object => Object.fromEntries(names.map((name) => [name, value]));
  const aliases = ['HAIKU', 'SONNET', 'OPUS'].map((alias) => `ANTHROPIC_DEFAULT_${alias}_MODEL`);
  return {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_AUTH_TOKEN: key,
    ...each(['ANTHROPIC_MODEL', 'ANTHROPIC_SMALL_FAST_MODEL', ...aliases], model.id),
    ...each(['ANTHROPIC_API_KEY', ...['BEDROCK', 'VERTEX', 'FOUNDRY'].map((cloud) => `CLAUDE_CODE_USE_${cloud}`)], ''),
    CLAUDE_CODE_SUBAGENT_MODEL: '',
    CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(model.contextTokens),
    CLAUDE_CODE_GATEWAY_HINT_HEADERS: '1',
    // Each of these would cost a turn of agy, and the suggestions a copy of the whole chat.
    CLAUDE_CODE_DISABLE_TERMINAL_TITLE: '1',
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
  };
}

export function claudeFlags(userArgs: string[] = []): string[] {
  // Its automatic mode expects the server to judge each tool call.
  const hasMode = userArgs.some((arg) => /^--(permission-mode|dangerously-skip-permissions)/.test(arg));
  return ['--disallowedTools=WebSearch', ...(hasMode ? [] : ['--permission-mode', 'default'])];
}

export function codexSettings({ url, model }: Connection): string[] {
  return [
    'model_provider=agy',
    `model=${JSON.stringify(model.id)}`,
    `model_context_window=${model.contextTokens}`,
    // It would try a failure thirty times, and get the same answer each time.
    `model_providers.agy={name="agy",base_url="${url}/v1",env_key="${keyVariable}",wire_api="responses",request_max_retries=0,stream_max_retries=0}`,
    'web_search=disabled',
  ];
}

function connectPi(...[{ url, model, others }, , write]: Parameters<Client['connect']>): string[] {
  const models = [model, ...others].map(({ id, name, contextTokens }) => ({
    ...{ id, name, reasoning: true, input: ['text', 'image'], contextWindow: contextTokens, maxTokens: 32_000 },
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    compat: { sendSessionAffinityHeaders: true },
  }));
  const provider = JSON.stringify({ baseUrl: `${url}/v1`, api: 'openai-completions', models });
  const extension = `export default (pi) => pi.registerProvider('agy', { ...${provider}, apiKey: process.env.${keyVariable} });\n`;
  return ['-e', write('agy.js', extension), '--model', `agy/${model.id}`];
}
