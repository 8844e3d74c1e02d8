import type { Account } from '../accounts/account.ts';
import { isAgyGuide } from '../conversations/agy-guides.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Denial, Step } from '../events/events.ts';

/** In WSL, a step behind a link that Windows cannot follow would be judged as the wrong file. So agy has to name the right one. */
export function detourDenial({ action }: Step, account: Account): Denial | undefined {
  const { guest } = account;
  if (!guest) return undefined;
  const path = action.kind === 'command' ? action.directory : 'path' in action ? action.path : undefined;
  if (!path || (action.kind === 'read' && isAgyGuide(account.agyDir, path))) return undefined;
  const denial = (reason: string, feedback?: string): Denial => ({ allow: false, by: 'rule', reason, feedback });
  try {
    const real = guest.detourOf(path);
    if (!real) return undefined;
    return denial('its path has a link that Windows cannot follow', `That path leads through a link. Use ${real}.`);
  } catch (error) {
    return denial(`its path could not be checked: ${AgyError.from(error).what}`);
  }
}
