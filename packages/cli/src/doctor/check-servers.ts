import { join } from 'node:path';
import { toolsOn } from '@opencode-agy/chat';
import { agyConfigFolder, resolveAccount } from '@opencode-agy/engine';
import { hostServers, serversAgyLacks } from '@opencode-agy/opencode-adapter';
import { currentProject } from '../config/trust.ts';
import type { UserConfig } from '../config/user-config.ts';
import type { Finding } from '../terminal/findings.ts';

const name = 'MCP servers';

/** An account that is given OpenCode's tools reaches the servers through those. */
export function checkServers({ sources, version, options }: UserConfig, accounts: string[]): Finding[] {
  const servers = hostServers(sources, version);
  const lacks = accounts
    .map((account) => resolveAccount(options, account))
    .filter((account) => !account.automation || toolsOn(options, account.name) === 'agy')
    .map((account) => serversAgyLacks(servers, [agyConfigFolder(account), join(currentProject(), '.agents')]));
  const problem = lacks.find((lack) => lack.problem)?.problem;
  if (problem) return [{ name, status: 'warn', detail: problem.replace(/\.$/, ''), fix: 'Correct it.' }];
  const missing = [...new Set(lacks.flatMap(({ names }) => names))];
  const fix = options.wsl ? 'Add them to agy in WSL.' : 'Run `opencode-agy sync`. It says why, if it cannot copy one.';
  if (missing.length > 0) return [{ name, status: 'warn', detail: `agy lacks ${missing.join(', ')}`, fix }];
  return servers.length > 0 ? [{ name, status: 'ok', detail: "agy has all of OpenCode's" }] : [];
}
