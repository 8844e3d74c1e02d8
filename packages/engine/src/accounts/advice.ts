import { AgyError } from '../errors/agy-error.ts';
import { keyFix, runAgy } from '../errors/known-failures.ts';
import { isWindows } from '../state/windows.ts';
import { quote, quoteForPowerShell } from '../text/quote.ts';
import { type Account, defaultAccount } from './account.ts';
import { accountFlags } from './account-home.ts';

/** Makes an error's advice fit the account. Plain `agy` opens the default account, and would sign that one in. */
export function withAdviceFor(account: Account, cause: unknown): AgyError {
  const error = AgyError.from(cause);
  if (error.kind === 'unknown-model' && account.name !== defaultAccount) {
    const what = error.what.replace('this account', `the account "${account.name}"`);
    return new AgyError({ ...error, what, cause: error.cause });
  }
  const { guest } = account;
  if ((account.name === defaultAccount && !guest) || !error.fix?.startsWith(runAgy)) return error;
  const flags = accountFlags(account);
  const words = guest ? guest.withGuestPaths(flags).map(quote) : flags.map(isWindows ? quoteForPowerShell : quote);
  const terminal = guest ? `the WSL distribution "${guest.distro}"` : 'a terminal';
  const inOwnFolder = `Run \`${['agy', ...words].join(' ')}\` in ${terminal}${error.fix.slice(runAgy.length)}`;
  const withoutSignIn = {
    'api-key': keyFix,
    enterprise: "Check Google Cloud's Application Default Credentials; `opencode-agy accounts check` tests them.",
    login: undefined,
    business: undefined,
  };
  return new AgyError({ ...error, fix: withoutSignIn[account.auth] ?? inOwnFolder, cause: error.cause });
}
