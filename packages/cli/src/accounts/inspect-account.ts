import { checkAccount, defaultAccount, type Engine, resolveAccount, usesKeyring } from '@opencode-agy/engine';
import { type Finding, failedFinding } from '../terminal/findings.ts';
import { count } from '../terminal/output.ts';

export const keyringWarning =
  'agy keeps its sign-in in the system keyring, which all of its folders share, so this is the same Google account as "default"';

export async function inspectAccount(engine: Engine, name: string): Promise<Finding> {
  const account = resolveAccount(engine.config, name);
  if (account.auth === 'api-key' && !account.apiKeyEnv) {
    const fix = 'Enter the key with /connect in OpenCode, if you have not.';
    return { name, status: 'skip', detail: 'not checked, since only OpenCode has its key', fix };
  }
  try {
    if (account.auth === 'login' && name !== defaultAccount && (await usesKeyring(engine, account)))
      return { name, status: 'warn', detail: keyringWarning, fix: 'For a separate account, use an API key.' };
    const { models, personalPlan } = await checkAccount(engine, account);
    const how = {
      login: 'signed in',
      enterprise: 'Enterprise',
      business: 'Gemini Enterprise',
      'api-key': `key from $${account.apiKeyEnv}`,
    };
    const detail = `${how[account.auth]}, ${models > 0 ? count(models, 'model') : 'with no list of models from agy'}`;
    if (!personalPlan) return { name, status: 'ok', detail };
    const fix = 'Google does not support this client on a personal plan. An API key is the supported route.';
    return { name, status: 'warn', detail: `${detail}, on ${personalPlan}`, fix };
  } catch (error) {
    return failedFinding(name, error);
  }
}
