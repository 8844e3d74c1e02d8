import { mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSim } from '@opencode-agy/agy-sim';
import { noUsage } from '@opencode-agy/engine';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAgyProvider } from '../src/entries/index.ts';
import { toPriceList } from '../src/models/host-prices.ts';
import { writeReport } from '../src/tools/delegate/report.ts';

test.each([
  ['key/gemini-3.8-flash', 0.003],
  ['key/gemini-3.1-pro', undefined],
  ['gemini-3.8-flash', undefined],
])('the metadata of a turn on %s has the cost %s', async (modelId, costUsd) => {
  vi.stubEnv('COST_KEY', 'made-up-key');
  const usage = { input: 1000, cached: 0, output: 100, thinking: 40 };
  const sim = createSim({ rules: [{ when: '', steps: [{ usage }, { say: 'done' }] }] });
  const provider = createAgyProvider({
    ...{ binary: sim.binary, stateDir: mkdtempSync(join(homedir(), 'state-')) },
    accounts: { key: { auth: 'api-key', apiKeyEnv: 'COST_KEY' } },
    models: { 'gemini-3.8-flash': { cost: { input: 2, output: 10 } } },
  });
  onTestFinished(() => provider.close());
  const result = await provider(modelId).doGenerate({
    prompt: [{ role: 'user', content: [{ type: 'text', text: 'go' }] }],
  });
  expect(result.providerMetadata?.agy?.costUsd).toBe(costUsd);
});

test.each([
  [{ usd: 0.159, isIncomplete: false }, 'Cost: $0.159 (an estimate)'],
  [{ usd: 0.159, isIncomplete: true }, 'Cost: $0.159 (an estimate, from incomplete usage)'],
  [{ isIncomplete: false }, 'Cost: unknown, because no price is known for the model'],
  [undefined, undefined],
])("a delegated task's report tells the cost %j", (cost, line) => {
  const report = writeReport(
    { end: { outcome: 'done', usage: noUsage, cost }, passages: [], files: [], notices: [] },
    '/',
  );
  expect(/^Cost.*/m.exec(report)?.[0]).toBe(line);
});

const tier = { type: 'context', size: 200_000 };
const cache = { read: 0.2, write: 0 };

test.each([
  ['the file', { input: 2, output: 12, cache_read: 0.2, tiers: [{ input: 4, output: 18, tier }] }],
  ['OpenCode 1', { input: 2, output: 12, cache, tiers: [{ input: 4, output: 18, tier }] }],
  [
    'OpenCode 2',
    [
      { input: 4, output: 18, tier },
      { input: 2, output: 12, cache },
    ],
  ],
])('a price is read as %s spells it, and a price of 0 is none', (_, cost) => {
  const models = { pro: { cost }, unpriced: { cost: { input: 0, output: 0 } }, broken: null };
  expect(toPriceList([{ id: 'google', models }])).toEqual({
    pro: { input: 2, output: 12, cache_read: 0.2, tiers: [{ input: 4, output: 18, above: 200_000 }] },
  });
});
