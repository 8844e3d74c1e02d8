import type { Account } from '../accounts/account.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { OpenedSession } from './wire.ts';

/** A login account is left to agy's cached sign-in, because asking for one can open a browser. */
export const authMethods: Record<Account['auth'], string | undefined> = {
  login: undefined,
  'api-key': 'gemini-api-key',
  enterprise: 'agent-platform',
  business: 'oauth-business',
};

/** The name of the personal plan that agy reports. Throws if the account is not meant to be on one. */
export function personalPlan(account: Account, meta: OpenedSession['_meta']): string | undefined {
  const tier = meta?.antigravity.tier;
  // Not every business tier is known, so a tier is personal unless it says otherwise.
  if (!tier || /^gcp-|enterprise|business/i.test(`${tier.id} ${tier.name}`)) return undefined;
  const name = tier.name ?? 'personal';
  if (account.auth === 'login') return name;
  throw new AgyError({
    kind: 'forbidden',
    message: `The account "${account.name}" is set to ${account.auth}, but agy is using a personal plan (${name}), probably a sign-in from the system keyring. Nothing was sent. Sign out in agy, or use the default account.`,
  });
}
