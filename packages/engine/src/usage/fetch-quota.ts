import type { Account } from '../accounts/account.ts';
import { accountFlags } from '../accounts/account-home.ts';
import { withAdviceFor } from '../accounts/advice.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { type EngineConfig, paysPerToken } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { Installation } from '../process/installation.ts';
import { runToEnd } from '../process/run-to-end.ts';
import { parseQuota, type QuotaReading, saveQuota } from './quota.ts';

/** Asks agy what is left, which makes no model call. Only ever at the user's request: Google forbids polling. */
export async function fetchQuota(
  { catalog, installation, config }: { catalog: Catalog; installation: Installation; config: EngineConfig },
  account: Account,
): Promise<QuotaReading> {
  if (paysPerToken(config, account.name)) {
    const message = `The account "${account.name}" pays per token, and agy reports no quota for it. \`opencode-agy usage\` shows today's cost.`;
    throw new AgyError({ kind: 'bad-input', message });
  }
  // Signed out, this fails quietly, where `/usage` would open a browser.
  await catalog.refresh(account);
  const args = [...accountFlags(account), '-p', '/usage', '--output-format', 'json'];
  const { stdout, failure } = await runToEnd(installation.launch(await installation.binary(), account, args), 30_000);
  const reading = parseQuota(stdout, Date.now());
  if (!reading) throw withAdviceFor(account, failure);
  saveQuota(config.stateDir, account.name, reading);
  return reading;
}
