// What the user has in OpenCode that does not reach agy.
import { join } from 'node:path';
import { toolsOn } from '@opencode-agy/chat';
import { agyConfigFolder, oneLine, realPath, resolveAccount, StateFile } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import type { Adapter } from '../adapter.ts';
import type { HostVersion } from '../config/config-paths.ts';
import { type ConfigSource, readConfigSources } from '../config/host-config.ts';
import { hostServers, serversAgyLacks } from '../config/mcp-servers.ts';
import type { Host } from '../host.ts';
import { skillsOf } from '../read-call/instructions.ts';
import type { Call } from '../read-call/read-call.ts';
import { accountOf } from '../read-call/read-request.ts';
import { globalSkillRoots, projectSkillRoots, skillFiles } from '../skills/find-skills.ts';

const checked = new WeakSet<Host>();

/** Looks only at the first message after the host has loaded the plugin. */
export async function setupNotices(adapter: Adapter, call: Call): Promise<string[]> {
  const { host } = adapter;
  if (!host || checked.has(host) || call.kind !== 'chat' || call.isSubagent) return [];
  checked.add(host);
  const sources = readConfigSources(host.directory, host.version);
  return [
    ...missingServers(adapter, call, sources, host.version),
    ...(await brokenSkills(call, sources, host.version)),
  ];
}

/** Each server is named once, since the user may not want it in agy. */
function missingServers(
  { chats, options }: Adapter,
  call: Call,
  sources: ConfigSource[],
  version: HostVersion,
): string[] {
  const servers = hostServers(sources, version);
  if (servers.length === 0) return [];
  const account = resolveAccount(options, accountOf(chats, call));
  if (account.automation && toolsOn(options, account.name) !== 'agy') return [];
  const folders = [agyConfigFolder(account), ...projectFolders(call).map((folder) => join(folder, '.agents'))];
  const { names, problem } = serversAgyLacks(servers, folders);
  if (problem) return [`${problem} agy gets no MCP servers from it.`];
  const file = new StateFile(join(options.stateDir, 'told-of-servers.json'), z.array(z.string()));
  const told = file.read() ?? [];
  if (names.every((name) => told.includes(name))) return [];
  file.write([...new Set([...told, ...names])]);
  const fix = options.wsl ? 'Add them to agy in WSL.' : 'To copy them, run `opencode-agy sync`.';
  return [`agy lacks these MCP servers of yours: ${oneLine(names.join(', '), 300)}. ${fix}`];
}

async function brokenSkills(call: Call, sources: ConfigSource[], version: HostVersion): Promise<string[]> {
  const roots = [
    ...globalSkillRoots(sources, version),
    ...projectFolders(call).flatMap((folder) => projectSkillRoots(folder, version)),
  ];
  const listed = new Set(skillsOf(call).map(({ path }) => realPath(path)));
  const unlisted = [...new Set(roots)]
    .flatMap((root) => skillFiles(root))
    .filter((file) => !listed.has(realPath(file)));
  if (unlisted.length === 0) return [];
  const { readSkillHeader } = await import('../skills/front-matter.ts');
  const broken = unlisted.flatMap((file) => {
    const header = readSkillHeader(file, version);
    return 'problem' in header ? `${file} (${header.problem})` : [];
  });
  return broken.length > 0
    ? [`agy is not told of a skill that OpenCode cannot use: ${oneLine(broken.join('; '), 1000)}.`]
    : [];
}

const projectFolders = ({ directory, worktree }: Call): string[] =>
  worktree === '/' ? [directory] : [directory, worktree];
