import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '@opencode-agy/agy-sim';
import { describe, expect, test, vi } from 'vitest';
import { always, rig } from './rig.ts';

const key = 'AIzaPlanted0123456789';
const otherKey = 'other-Planted-0123456789';
Object.assign(process.env, { WORK_KEY: key, OTHER_KEY: otherKey });
const accounts = {
  work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY' },
  other: { auth: 'api-key', apiKeyEnv: 'OTHER_KEY' },
} as const;

/** All that is in our own files. agy's folder holds agy's own record of the conversation. */
const ourFiles = (stateDir: string) =>
  readdirSync(stateDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.startsWith(join(stateDir, 'accounts')))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));

describe.each(['acp', 'headless'] as const)('over %s, a key is in no output, file or argument', (transport) => {
  test.each<[string, Step[]]>([
    [
      'agy runs env, edits, thinks and answers',
      [
        { run: 'echo "$GEMINI_API_KEY"; env' },
        { sayResult: true },
        { run: `echo ${key} ${otherKey}` },
        { write: '.env', content: `KEY=${key}\n` },
        { think: [`It is ${key.slice(0, 3)}`, key.slice(3)] },
        { say: [...`It is ${key}`] },
      ],
    ],
    ['an error quotes it', [{ fail: `INVALID_ARGUMENT (code 400): API key not valid: ${key}` }]],
    ['agy prints it and crashes', [{ stderr: `key ${key} was refused\n` }, { crash: 1 }]],
  ])('when %s', async (_, steps) => {
    const options = { transport, accounts, permissions: 'allow', toolCards: 'all' } as const;
    const { send, sim, stateDir, provider } = rig(always(...steps), options);
    const { all, text, reasoning, error, warnings, finish } = await send('go', { model: 'work/gemini-3.8-flash' });
    await provider.close();
    await vi.waitFor(() => expect(readdirSync(join(stateDir, 'requests'))).not.toEqual([]), 20_000);

    const shown = JSON.stringify([text, reasoning, error, warnings, finish, all('tool-call'), all('tool-result')]);
    expect(shown).toContain('API_KEY_REMOVED');
    expect(shown).not.toContain('Planted');
    expect(ourFiles(stateDir).join()).not.toContain('Planted');
    expect(
      sim
        .starts()
        .flatMap(({ argv }) => argv)
        .join(),
    ).not.toContain('Planted');
  });
});
