import picomatch from 'picomatch';
import { defaultAccount } from '../accounts/account.ts';
import type { EngineConfig } from '../config/config.ts';
import type { Catalog } from './catalog.ts';
import { familyOf, type Model } from './families.ts';

export interface Route {
  account: string;
  /** An id or a family name. Undefined lets agy choose. */
  model?: string;
  /** Why this account, for the request log. */
  reason: string;
}

export const unrouted = 'no route matched';

/** Reads `<model>` or `<account>/<model>`. `stayOn` is the account that the chat is already on. */
export function route(config: EngineConfig, id: string, stayOn?: string): Route {
  const slash = id.indexOf('/');
  const name = id.slice(slash + 1);
  const model = name === 'default' ? undefined : name;
  if (slash >= 0) return { account: id.slice(0, slash), model, reason: 'named in the model id' };
  const [glob, routed = defaultAccount] =
    Object.entries(config.routes).find(([pattern]) =>
      [name, familyOf(name)].some((candidate) => picomatch.isMatch(candidate, pattern, { nocase: true })),
    ) ?? [];
  if (stayOn && stayOn !== routed) return { account: stayOn, model, reason: 'the chat stays on its account' };
  return { account: routed, model, reason: glob ? `route ${glob}` : unrouted };
}

/** The name under which to offer a family of the default account's. A route can lead to an account that lacks it. */
export function routedName(config: EngineConfig, catalog: Catalog, { id, name }: Model): string {
  const { account, model } = route(config, id);
  const listed = model && account !== defaultAccount ? catalog.cached(account)?.models : undefined;
  return listed?.every((other) => familyOf(other.id) !== id) ? `${name} (not on ${account})` : name;
}

/** Where to go, in order, when the quota of `from` is spent. Never to another personal sign-in. */
export function fallbackRoutes(config: EngineConfig, from: Route): Route[] {
  const reason = `fallback from ${from.model ?? 'default'}: quota spent`;
  const routes = [from, ...config.fallback.map((id) => ({ ...route(config, id, from.account), reason }))];
  const isRepeat = (to: Route, place: number): boolean =>
    routes.slice(0, place).some(({ account, model }) => account === to.account && model === to.model);
  return routes
    .filter((to, place) => !isRepeat(to, place))
    .slice(1)
    .filter(({ account }) => account === from.account || config.accounts[account]?.auth === 'api-key');
}
