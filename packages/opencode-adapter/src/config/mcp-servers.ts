import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HostVersion } from './config-paths.ts';
import { type ConfigSource, merge } from './host-config.ts';
import { isObject, parseJson } from './parse-config.ts';

/** An MCP server in OpenCode's config. */
export interface HostServer {
  name: string;
  /** As it is after merging, and not yet checked. */
  entry: Record<string, unknown>;
  /** Where it is written, weakest first. */
  places: { source: ConfigSource; path: string[] }[];
}

/** The servers that are switched on. OpenCode 1 merges a server's entries, and OpenCode 2 takes the last whole one. */
export function hostServers(sources: ConfigSource[], version: HostVersion): HostServer[] {
  const servers = new Map<string, HostServer>();
  for (const { name, entry, places } of sources.flatMap(serversIn)) {
    const earlier = servers.get(name);
    if (version === 1 && earlier)
      servers.set(name, { name, entry: { ...merge(earlier.entry, entry) }, places: [...earlier.places, ...places] });
    else if (version === 1 || !isOnlySwitch(entry)) servers.set(name, { name, entry, places });
  }
  return [...servers.values()].filter(
    ({ entry }) => entry.enabled !== false && entry.disabled !== true && !isOnlySwitch(entry),
  );
}

const isOnlySwitch = (entry: object): boolean => Object.keys(entry).join() === 'enabled';

/** Both hosts read `mcp.<name>` and `mcp.servers.<name>`. */
function serversIn(source: ConfigSource): HostServer[] {
  const under = (path: string[], group: unknown): HostServer[] =>
    Object.entries(isObject(group) ? group : {}).flatMap(([name, value]) => {
      const entry = isObject(value) ? value : {};
      const isServer = typeof entry.type === 'string' || typeof entry.enabled === 'boolean';
      if (path.length > 1 || isServer || (name !== 'servers' && name !== 'timeout'))
        return { name, entry, places: [{ source, path: [...path, name] }] };
      return name === 'servers' ? under([...path, name], entry) : [];
    });
  return under(['mcp'], source.config.mcp);
}

/** The servers in one of agy's config folders. `problem` is a sentence that names the file. */
export function readAgyServers(folder: string): { path: string; servers: Record<string, unknown>; problem?: string } {
  const path = join(folder, 'mcp_config.json');
  try {
    const { config, problem } = parseJson(existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : '');
    const { mcpServers = {} } = config;
    if (problem) return { path, servers: {}, problem: `${path} ${problem}.` };
    if (isObject(mcpServers)) return { path, servers: mcpServers };
    return { path, servers: {}, problem: `"mcpServers" in ${path} must be an object.` };
  } catch (error) {
    return { path, servers: {}, problem: `${path} cannot be read (${(error as NodeJS.ErrnoException).code}).` };
  }
}

/** The names of OpenCode's servers that agy has in none of these config folders, and why one could not be read. */
export function serversAgyLacks(servers: HostServer[], folders: string[]): { names: string[]; problem?: string } {
  const configs = servers.length > 0 ? folders.map(readAgyServers) : [];
  return {
    names: servers.map(({ name }) => name).filter((name) => !configs.some((agy) => Object.hasOwn(agy.servers, name))),
    problem: configs.find(({ problem }) => problem)?.problem,
  };
}
