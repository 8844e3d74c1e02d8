import { AgyError, findModel, type Route, resolveAccount, route } from '@opencode-agy/engine';
import type { Adapter } from '../../adapter.ts';
import type { Delegation } from './delegations.ts';

/**
 * The account and full model id for `typed`, which may start with `<account>/`. An earlier conversation decides the
 * account; else the routes do, among the `usable` accounts.
 */
export async function chooseRoute(
  { chats: { engine }, options, connectedKey }: Adapter,
  typed: string | undefined,
  usable: string[],
  earlier?: Delegation,
): Promise<Route> {
  const wanted = typed ?? earlier?.model ?? 'default';
  const isNamed = wanted.includes('/');
  const routeFor = (id: string): Route => {
    const routed = route(options, id, earlier?.account);
    if (isNamed || earlier || !usable[0] || usable.includes(routed.account)) return routed;
    return { ...routed, account: usable[0], reason: 'the first account that allows automation' };
  };
  const first = routeFor(wanted);
  if (earlier && first.account !== earlier.account) {
    const message = `That conversation is on the account "${earlier.account}", and cannot go on in "${first.account}".`;
    throw new AgyError({ kind: 'bad-input', message });
  }
  // The engine refuses an account that may not be used, with the reason.
  if (!first.model || !usable.includes(first.account)) return first;
  const id = findModel(await engine.catalog.models(resolveAccount(options, first.account, connectedKey)), first.model);
  // Routes speak of ids, and not of aliases.
  return isNamed ? { ...first, model: id } : routeFor(id);
}
