import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { record, scenario } from './control.ts';
import { dataDir, isPrivateDir, readSettings } from './launch.ts';

export type Auth = 'login' | 'api-key' | 'enterprise';

const PRO_TIER = { name: 'Google AI Pro', id: 'g1-pro-tier', upgradeUri: 'https://antigravity.google/g1-upgrade' };
const LOGIN_URL = 'https://accounts.example.invalid/o/oauth2/auth?client_id=agy-sim&state=secret-login-state';
const tokenFile = join(dataDir, 'antigravity-oauth-token');

let chosen: Auth | 'signed-out' | undefined;

/** Follows an explicit `authenticate`, a logout or a start fault, for the life of this process. */
export function chooseAuth(auth: typeof chosen): void {
  chosen = auth;
}

/** Undefined when agy is signed out. */
export function currentAuth(): Auth | undefined {
  if (chosen === 'signed-out') return undefined;
  if (scenario.keyring === 'wins' && hasLogin()) return 'login';
  if (chosen) return chosen;
  if (process.env.GEMINI_API_KEY && readSettings().modelProvider === 'gemini') return 'api-key';
  return hasLogin() ? 'login' : undefined;
}

/** A private folder loses a login that is kept in a file, but not one in the keyring. */
export function hasLogin(): boolean {
  return existsSync(tokenFile) || (!scenario.signedOut && (!isPrivateDir || scenario.keyring !== undefined));
}

export function saveLogin(): void {
  mkdirSync(dataDir, { recursive: true });
  writeFileSync(tokenFile, JSON.stringify({ access_token: 'simulated-login-token' }), { mode: 0o600 });
}

export function tierMeta(): { _meta?: object } {
  const personal = currentAuth() === 'login' && (scenario.plan === 'personal' || scenario.keyring);
  return personal ? { _meta: { antigravity: { tier: PRO_TIER } } } : {};
}

/** Records that agy would have opened a browser, and returns what it prints then. */
export function openBrowser(): string {
  record({ type: 'browser', url: LOGIN_URL });
  return loginRequest();
}

export function loginRequest(): string {
  return `Authentication required. Please visit the URL to log in:\n${LOGIN_URL}`;
}
