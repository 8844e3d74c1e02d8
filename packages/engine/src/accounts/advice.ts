import { AgyError } from '../errors/agy-error.ts';
import { keyFix, runAgy } from '../errors/known-failures.ts';
import { isWindows } from '../state/windows.ts';
import { quote, quoteForPowerShell } from '../text/quote.ts';
import { type Account, defaultAccount } from './account.ts';
import { accountFlags } from './account-home.ts';

/** Makes an error's advice fit the account. Plain `agy` opens the default account, and would sign that one in. */
export function withAdviceFor(account: Account, cause: unknown): AgyError {
  const error = AgyError.from(cause);
  if (account.name === defaultAccount || !error.fix?.startsWith(runAgy)) return error;
  const command = ['agy', ...accountFlags(account).map(isWindows ? quoteForPowerShell : quote)].join(' ');
  const inOwnFolder = `Run \`${command}\` in a terminal${error.fix.slice(runAgy.length)}`;
  const withoutSignIn = {
    'api-key': keyFix,
    enterprise: "Check Google Cloud's Application Default Credentials; `opencode-agy accounts check` tests them.",
    login: undefined,
    business: undefined,
  };
  return new AgyError({ ...error, fix: withoutSignIn[account.auth] ?? inOwnFolder, cause: error.cause });
}
