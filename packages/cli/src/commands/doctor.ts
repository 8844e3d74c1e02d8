import { writeFileSync } from 'node:fs';
import { Chats } from '@opencode-agy/chat';
import { googlesPosition, resolveAccount, route } from '@opencode-agy/engine';
import { version } from '../../../../package.json';
import { UserConfig } from '../config/user-config.ts';
import { runChecks } from '../doctor/checks.ts';
import { badInput } from '../errors/errors.ts';
import { exitCodes } from '../errors/exit-codes.ts';
import { liveChecks, runLiveChecks } from '../live/live-checks.ts';
import { findOpenCode, versionOf } from '../opencode/find-opencode.ts';
import { requireConsent } from '../terminal/ask.ts';
import { type Finding, printFindings } from '../terminal/findings.ts';
import { count, print, wrap } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

interface DoctorFlags {
  live?: boolean;
  trace?: string;
  account?: string;
  yes?: boolean;
  json?: boolean;
}

export async function doctor(flags: DoctorFlags): Promise<void> {
  const { live, trace, account, json } = flags;
  if (trace && !live) throw badInput('--trace needs --live.');
  const openCode = await withSpinner('Looking for OpenCode', findOpenCode);
  const config = await UserConfig.trusted(versionOf(openCode));
  const findings = await withSpinner('Checking', () => runChecks(openCode, config, account));
  if (!json) printFindings(findings);
  if (live) {
    if (!json) print('');
    const liveFindings = await checkLive(config, flags);
    if (!json) printFindings(liveFindings);
    findings.push(...liveFindings);
  }
  const problems = findings.filter(({ status }) => status === 'fail').length;
  if (json) printFindings(findings, true);
  else print('', problems > 0 ? `Found ${count(problems, 'problem')}.` : 'Found no problems.');
  if (problems > 0) process.exitCode = exitCodes.failed;
}

async function checkLive({ options }: UserConfig, flags: DoctorFlags): Promise<Finding[]> {
  // A fallback would test another model than the one that is reported.
  const chats = new Chats({ ...options, fallback: [] });
  const { engine } = chats;
  const account = resolveAccount(options, flags.account ?? route(options, 'default').account);
  if (account.auth === 'login') console.error(`${wrap(googlesPosition)}\n`);
  const prompts = count(Object.keys(liveChecks).length, 'short prompt');
  await requireConsent(`Send up to ${prompts} on the account "${account.name}"? They use its quota.`, flags.yes);
  const { findings, turns } = await runLiveChecks(chats, account.name);
  if (!flags.trace) return findings;

  const trace = {
    versions: { provider: version, agy: await engine.installation.version().catch(() => null), node: process.version },
    platform: `${process.platform}-${process.arch}`,
    auth: account.auth,
    transport: await engine.chooseTransport({ account }).catch(() => null),
    results: Object.fromEntries(findings.map(({ name, status }) => [name, status])),
    turns,
  };
  writeFileSync(flags.trace, `${JSON.stringify(trace, null, 2)}\n`);
  return [...findings, { name: 'Trace', status: 'ok', detail: `saved to ${flags.trace}` }];
}
