import { customizationFiles } from '../runtime/customizations.ts';
import { flags, jsonOrFile, log } from '../runtime/launch.ts';

export interface ServerConfig {
  name: string;
  url?: string;
  headers?: Record<string, string>;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  timeoutSeconds?: number;
  eager?: boolean;
}

type Pairs = { name: string; value: string }[];

/** An entry of `mcpServers` in an ACP request. */
export interface AcpServer extends Pick<ServerConfig, 'name' | 'url' | 'command' | 'args'> {
  headers?: Pairs;
  env?: Pairs;
}

export function serversFromClient(servers: AcpServer[]): ServerConfig[] {
  return servers.flatMap(({ name, url, command, args, headers, env }) => {
    if (url && !flags.has('process-per-session')) {
      log(`MCP server "${name}" ignored: HTTP servers need --process-per-session`);
      return [];
    }
    return { name, url, command, args, headers: toRecord(headers), env: toRecord(env), eager: true };
  });
}

export function serversFromFiles(cwd: string, agent?: { inheritMcp: boolean }): ServerConfig[] {
  if (agent && !agent.inheritMcp) return [];
  type File = { mcpServers?: Record<string, Omit<ServerConfig, 'name'> & { serverUrl?: string }> };
  return customizationFiles('mcp_config.json', cwd)
    .flatMap((file) => Object.entries(jsonOrFile<File>(file).mcpServers ?? {}))
    .map(([name, server]) => ({ ...server, name, url: server.serverUrl }));
}

function toRecord(pairs: Pairs = []): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}
