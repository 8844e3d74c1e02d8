import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Account } from './accounts/account.ts';
import { withAdviceFor } from './accounts/advice.ts';
import { groupFamilies } from './catalog/families.ts';
import type { Engine } from './engine.ts';
import { AgyError } from './errors/agy-error.ts';

interface AccountHealth {
  /** How many models agy lists, counting the efforts of one as one. */
  models: number;
  personalPlan?: string;
}

/** Does all that a turn does before its prompt, and so calls no model. Throws what that turn would fail with. */
export async function checkAccount(engine: Engine, account: Account): Promise<AccountHealth> {
  // First, because signed out this fails quietly, where a session can open a browser.
  const listed = await engine.catalog.refresh(account).catch((error) => {
    // `agy models` cannot be told to use Enterprise credentials.
    if (account.auth === 'enterprise' && AgyError.is(error, 'signed-out')) return [];
    throw error;
  });
  const models = groupFamilies(listed).length;
  const directory = join(engine.config.stateDir, 'cwd');
  const spec = { account, directory, mode: 'default' } as const;
  if ((await engine.chooseTransport(spec)) === 'headless') return { models };
  const conversation = await (await engine.transportFor(spec)).open(spec).catch((error) => {
    throw withAdviceFor(account, error);
  });
  conversation.finish();
  return { models, personalPlan: conversation.personalPlan };
}

/** Whether agy is signed in even with an empty folder. Then every folder has the same sign-in, from the keyring. */
export async function usesKeyring(engine: Engine, account: Account): Promise<boolean> {
  const agyDir = await mkdtemp(join(tmpdir(), 'opencode-agy-'));
  try {
    await engine.catalog.refresh({ ...account, agyDir });
    return true;
  } catch (error) {
    if (AgyError.is(error, 'signed-out')) return false;
    throw error;
  } finally {
    await rm(agyDir, { recursive: true, force: true });
  }
}
