import { accountNames, defaultAccount, type EngineConfig, paysPerToken } from '@opencode-agy/engine';

/** Lower case only, because the name is also a folder's on file systems that ignore case. */
export const isAccountName = (name: string): boolean =>
  /^[a-z\d][a-z\d_-]{0,39}$/.test(name) && name !== defaultAccount;

/** The problems that no one value shows. `givenNames` are the accounts' names as the user wrote them. */
export function checkAccounts(config: EngineConfig, givenNames: string[]): string[] {
  const badNames = givenNames
    .filter((name) => !isAccountName(name))
    .map((name) => `"accounts.${name}" must be named with lower-case letters, digits, - and _, and not "default".`);
  return [
    ...badNames,
    ...checkRoutes(config),
    ...checkFallback(config),
    ...checkKeys(config),
    ...checkLicences(config),
    ...checkBudgets(config),
  ];
}

function checkRoutes(config: EngineConfig): string[] {
  const names = accountNames(config);
  return Object.entries(config.routes).flatMap(([glob, account]) => {
    if (!glob) return 'A key of "routes" must be a model glob, got "".';
    if (names.includes(account)) return [];
    return `"routes.${glob}" must be one of the accounts ${names.join(', ')}, got "${account}".`;
  });
}

const checkFallback = ({ fallback, accounts }: EngineConfig): string[] =>
  fallback
    .filter((id) => id.includes('/') && accounts[id.slice(0, id.indexOf('/'))]?.auth !== 'api-key')
    .map((id) => `"fallback" must be a model, or <account>/<model> with an API-key account, got "${id}".`);

const checkKeys = ({ accounts }: EngineConfig): string[] =>
  Object.entries(accounts)
    .filter(([, { auth, apiKeyEnv }]) => auth === 'api-key' && !apiKeyEnv)
    .slice(1, 2)
    .map(([name]) => `"accounts.${name}.apiKeyEnv" must be set, since only one account can use the key from /connect.`);

const checkBudgets = (config: EngineConfig): string[] =>
  Object.entries(config.accounts)
    .filter(([name, { dailyBudgetUsd }]) => dailyBudgetUsd !== undefined && !paysPerToken(config, name))
    .map(
      ([name]) =>
        `"accounts.${name}.dailyBudgetUsd" is only for an account that pays per token, and not for a subscription.`,
    );

const checkLicences = ({ accounts }: EngineConfig): string[] =>
  Object.entries(accounts).flatMap(([name, account]) =>
    (['project', 'location'] as const).flatMap((key) => {
      const isBusiness = account.auth === 'business';
      if (isBusiness === (account[key] !== undefined)) return [];
      return isBusiness
        ? `"accounts.${name}.${key}" must be set, to the Google Cloud ${key} of the Gemini Enterprise licence.`
        : `"accounts.${name}.${key}" is only for "auth": "business".`;
    }),
  );
