import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgyOptions } from '@opencode-agy/chat';
import { generateText, type ModelMessage } from 'ai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createSim, type Rule, type Scenario } from '../../agy-sim/src/index.ts';
import { createAgyProvider } from '../src/entries/index.ts';

const keys = { ONE_KEY: 'AIzaPlantedOne0123456789', TWO_KEY: 'AIzaPlantedTwo0123456789' };
Object.assign(process.env, keys);
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

const accounts = {
  one: { auth: 'api-key', apiKeyEnv: 'ONE_KEY', baseUrl: 'https://one.invalid' },
  two: { auth: 'api-key', apiKeyEnv: 'TWO_KEY' },
} as const;
const flash = 'gemini-3.8-flash';
const claude = 'claude-sonnet-5-5';

function start(scenario: Scenario = {}, options: AgyOptions = {}) {
  const sim = createSim(scenario);
  const stateDir = mkdtempSync(join(tmpdir(), 'state-'));
  const directory = mkdtempSync(join(homedir(), 'project-'));
  const history: ModelMessage[] = [];

  /** A provider with other options and the same state, as after a restart. */
  function open(changes: AgyOptions & { apiKey?: string } = {}) {
    const agy = createAgyProvider({ binary: sim.binary, stateDir, directory, accounts, ...options, ...changes });
    onTestFinished(() => agy.close());
    return {
      ask: (model: string, prompt: string) => generateText({ model: agy(model), prompt }),
      /** The next message of one long chat. */
      async chat(model: string, content: string) {
        history.push({ role: 'user', content });
        const providerOptions = { agy: { sessionId: 'chat' } };
        const result = await generateText({ model: agy(model), messages: history, providerOptions });
        history.push({ role: 'assistant', content: result.text });
        return result;
      },
    };
  }

  const processOf = (pid: number) => sim.starts().find((started) => started.pid === pid);
  const accountOf = (pid: number) => /accounts\/(\w+)\//.exec(String(processOf(pid)?.argv))?.[1] ?? 'default';
  /** Where each prompt arrived, as `<account>/<model>`. */
  const arrivals = () => sim.prompts().map(({ pid, model }) => `${accountOf(pid)}/${model.replace(/-high$/, '')}`);
  return { sim, stateDir, open, processOf, arrivals, ...open() };
}

describe('accounts', () => {
  test('answer at once, each from its own process, folder and key', async () => {
    const names = ['default', 'one', 'two'];
    const rules = names.map(
      (name): Rule => ({ when: `to ${name}`, steps: [{ mark: name }, { gate: 'go' }, { say: name }] }),
    );
    const { sim, ask, processOf, arrivals } = start({ rules });
    const answers = Promise.all(names.map((name) => ask(`${name}/${flash}`, `to ${name}`)));
    const marks = await Promise.all(names.map(sim.marked));
    sim.open('go');
    expect((await answers).map(({ text }) => text)).toEqual(names);
    expect(arrivals().sort()).toEqual(names.map((name) => `${name}/${flash}`));

    const envs = marks.map(({ pid }) => processOf(pid)?.env ?? {});
    const seenKeys = envs.map((env) => Object.values(env).filter((value) => value?.includes('Planted')));
    expect(seenKeys).toEqual([[], [keys.ONE_KEY], [keys.TWO_KEY]]);
    expect(envs.map((env) => env.GOOGLE_GEMINI_BASE_URL)).toEqual([undefined, 'https://one.invalid', undefined]);
  });

  test("share the user's skills and MCP config, and leave their settings alone", async () => {
    const real = join(homedir(), '.gemini');
    const files = ['skills/mine.md', 'config/mcp_config.json', 'antigravity-cli/settings.json'];
    for (const file of files) {
      mkdirSync(join(real, file, '..'), { recursive: true });
      writeFileSync(join(real, file), '{}');
    }
    const { stateDir, ask } = start();
    await ask(`one/${flash}`, 'hello');
    const inFolder = (folder: string) => files.map((file) => readFileSync(join(folder, file), 'utf8'));
    expect(inFolder(join(stateDir, 'accounts/one/gemini'))).toEqual(['{}', '{}', '{"modelProvider":"gemini"}']);
    expect(inFolder(real)).toEqual(['{}', '{}', '{}']);
  });

  test('use their key in spite of a sign-in in the keyring', async () => {
    const { sim, ask } = start({ keyring: 'survives' });
    await ask(`one/${flash}`, 'hello');
    expect(sim.prompts()).toMatchObject([{ auth: 'api-key' }]);
  });

  test.each([
    ['agy then reports a personal plan', { keyring: 'wins' } as const, 'one', /personal plan.*Nothing was sent/],
    ['they are unknown', {}, 'gone', /no agy account "gone".*default, one, unset/],
    ['their variable is not set', {}, 'unset', /no API key\. Set UNSET_KEY/],
  ])('send nothing when %s', async (_, scenario, account, message) => {
    const unset = { auth: 'api-key', apiKeyEnv: 'UNSET_KEY' } as const;
    const { sim, ask } = start(scenario, { accounts: { one: accounts.one, unset } });
    await expect(ask(`${account}/${flash}`, 'hello')).rejects.toThrow(message);
    expect(sim.prompts()).toEqual([]);
  });

  test("get the host's key only if they name no variable", async () => {
    const { sim, open, processOf } = start();
    const { ask } = open({ apiKey: 'connected', accounts: { one: accounts.one, key: { auth: 'api-key' } } });
    for (const account of ['key', 'one', 'default']) await ask(`${account}/${flash}`, 'hello');
    const given = sim.prompts().map(({ pid }) => processOf(pid)?.env.GEMINI_API_KEY);
    expect(given).toEqual(['connected', keys.ONE_KEY, undefined]);
  });

  test.each([
    ['there is no account', {}],
    ['every account has a key of its own', accounts],
  ])('never use the personal sign-in while a key is connected and %s', async (_, given) => {
    const { sim, open } = start();
    await expect(open({ apiKey: 'connected', accounts: given }).ask(flash, 'hello')).rejects.toThrow(
      'no account uses it',
    );
    expect(sim.starts('acp')).toEqual([]);
  });
});

describe('routes', () => {
  test('take the first glob that matches, unless the id names an account', async () => {
    const { ask, arrivals } = start({}, { routes: { '*-flash': 'one', 'gemini-*': 'two' } });
    for (const model of [`${flash}-high`, 'gemini-4-neon', claude, `two/${flash}`]) await ask(model, model);
    expect(arrivals()).toEqual([`one/${flash}`, 'two/gemini-4-neon', `default/${claude}`, `two/${flash}`]);
  });

  test('to an account that lacks the model give an error that names the account', async () => {
    const { ask } = start({}, { routes: { '*': 'one' } });
    await expect(ask(claude, 'hello')).rejects.toThrow('on the account "one"');
  });

  test('leave a chat on its account and in its conversation when they change', async () => {
    const { sim, chat, open, arrivals } = start({}, { routes: { '*': 'one' } });
    await chat(flash, 'first');
    const later = open({ routes: { '*': 'two' } });
    await later.chat(flash, 'second');
    await later.ask(flash, 'another chat');
    expect(arrivals()).toEqual([`one/${flash}`, `one/${flash}`, `two/${flash}`]);
    expect(sim.prompts()[1]).toMatchObject({ text: 'second', remembered: 1 });
  });

  test('never move the chat of a removed account to the default one', async () => {
    const { chat, open, arrivals } = start({}, { routes: { '*': 'one' } });
    await chat(flash, 'first');
    await expect(open({ accounts: {}, routes: {} }).chat(flash, 'second')).rejects.toThrow('no agy account "one"');
    expect(arrivals()).toEqual([`one/${flash}`]);
  });
});

describe('fallback', () => {
  const spent = { fail: 'Third-party quota reached. Please switch to Gemini models. Resets in 3h49m54s.' };
  const once = (...steps: Rule['steps']): Rule => ({ when: '', steps, times: 1 });

  test('goes to another model in the same conversation, without repeating the message, and says so', async () => {
    const { sim, chat, arrivals } = start({ rules: [once(spent)] }, { fallback: flash });
    const { reasoningText, warnings } = await chat(claude, 'my question');
    expect(arrivals()).toEqual([`default/${claude}`, `default/${flash}`]);
    expect(sim.prompts()[1]).toMatchObject({ remembered: 1, text: expect.not.stringContaining('my question') });
    for (const told of [reasoningText, JSON.stringify(warnings)]) expect(told).toContain(`so ${flash} takes this turn`);
  });

  test('goes to an API-key account with the history, and straight there while the quota is spent', async () => {
    const rules = [{ ...once(spent), when: 'second' }];
    const { sim, chat, arrivals } = start({ rules }, { fallback: `agy/one/${flash}` });
    await chat(claude, 'first');
    expect((await chat(claude, 'second')).text).toContain('echo');
    await chat(claude, 'third');
    expect(arrivals()).toEqual([`default/${claude}`, `default/${claude}`, `one/${flash}`, `one/${flash}`]);
    expect(sim.prompts()[2]?.text).toMatch(/first[\s\S]*second/);
    expect(sim.prompts()[3]?.text).toBe('third');
  });

  test('tries a list in order, and leaves out what is spent already', async () => {
    const fallback = [claude, 'gpt-oss-120b-medium', `one/${flash}`, `one/${flash}`, `two/${flash}`];
    const { ask, arrivals } = start({ rules: [{ ...once(spent), times: 2 }] }, { fallback });
    await ask(claude, 'hello');
    // Claude and GPT-OSS share a quota.
    expect(arrivals()).toEqual([`default/${claude}`, `one/${flash}`, `two/${flash}`]);
  });

  test('passes over an entry that cannot serve, and says why', async () => {
    const options = {
      accounts: { ...accounts, one: { ...accounts.one, dailyBudgetUsd: 1e-9 }, keyless: { auth: 'api-key' } },
      models: { [flash]: { cost: { input: 1, output: 1 } } },
      fallback: ['retired-model', `keyless/${flash}`, `one/${flash}`, `two/${flash}`],
    } satisfies AgyOptions;
    const { ask, arrivals } = start({ rules: [{ ...once(spent), when: 'hello' }] }, options);
    await ask(`one/${flash}`, 'use up the budget');
    const { reasoningText } = await ask(claude, 'hello');
    expect(arrivals()).toEqual([`one/${flash}`, `default/${claude}`, `two/${flash}`]);
    expect(reasoningText).toMatch(/no model "retired-model".*no API key.*daily budget/s);
  });

  test("comes back to the chat's own account for a model that names none", async () => {
    const { sim, chat, arrivals } = start(
      { rules: [{ ...once(spent), times: 2 }] },
      { fallback: [`one/${flash}`, flash] },
    );
    await chat(claude, 'my question');
    expect(arrivals()).toEqual([`default/${claude}`, `one/${flash}`, `default/${flash}`]);
    const last = sim.prompts().filter(({ conversationId }) => conversationId === sim.prompts().at(-1)?.conversationId);
    expect(last.filter(({ text }) => text.includes('my question'))).toHaveLength(1);
  });

  test('gives the first error when it fails too', async () => {
    const rules = [once(spent), once({ fail: 'UNAVAILABLE (code 503): No capacity available' })];
    const { ask, arrivals } = start({ rules }, { fallback: `one/${flash}` });
    await expect(ask(claude, 'hello')).rejects.toThrow('Third-party quota reached');
    expect(arrivals()).toEqual([`default/${claude}`, `one/${flash}`]);
  });

  test.each<[string, Rule, string | undefined]>([
    ['none is set', once(spent), undefined],
    ['agy has answered', once({ say: 'Half of' }, spent), `one/${flash}`],
    ['agy has run a tool', once({ search: 'a query' }, spent), `one/${flash}`],
    ['the failure is not the quota', once({ fail: 'RESOURCE_EXHAUSTED (code 429): check quota' }), `one/${flash}`],
    ['it is the same model', once(spent), claude],
  ])('does not happen when %s', async (_, rule, fallback) => {
    const { ask, arrivals } = start({ rules: [rule] }, { fallback });
    await expect(ask(claude, 'hello')).rejects.toThrow(/quota/);
    expect(arrivals()).toEqual([`default/${claude}`]);
  });

  test('never goes to another personal sign-in, by name or by a route', async () => {
    const options = {
      accounts: { second: { auth: 'login' } } as const,
      routes: { 'gemini-*': 'second' },
      fallback: flash,
    };
    const { ask, open, arrivals } = start({ keyring: 'survives', rules: [once(spent)] }, options);
    await expect(open({ fallback: `second/${flash}` }).ask(claude, 'hello')).rejects.toThrow('an API-key account');
    await ask(claude, 'hello');
    expect(arrivals()).toEqual([`default/${claude}`, `default/${flash}`]);
  });
});
