import { setTimeout as sleep } from 'node:timers/promises';
import { record, scenario } from '../runtime/control.ts';
import { beforeShutDown } from '../runtime/exit.ts';
import { flags, log } from '../runtime/launch.ts';
import type { Json } from '../script/steps.ts';
import type { McpClient } from './client.ts';
import type { ServerConfig } from './config.ts';

const READY_LIMIT_MS = 5000;
const BUDGET_TOKENS = 20_000;

export interface McpTool {
  name: string;
  server: ServerConfig;
  client: McpClient;
  definition: Json;
  /** Loaded into the prompt as `mcp_<server>_<tool>`, rather than reached through `call_mcp_tool`. */
  eager: boolean;
}

const open = new Set<McpServers>();
beforeShutDown(() => {
  for (const servers of open) servers.close();
});

/** The MCP servers of one session. */
export class McpServers {
  private readonly listed = new Map<McpClient, McpTool[]>();
  private refreshing: Promise<unknown> = Promise.resolve();

  /** Waits only so long. A server that is slow or dead gives no tools and no error. */
  async connect(configs: ServerConfig[], conversationId: string, cwd: string): Promise<void> {
    if (!configs.length) return;
    open.add(this);
    const { McpClient } = await import('./client.ts');
    const ready = configs.map(async (server) => {
      const list = (): Promise<void> => this.list(client, server, conversationId);
      const complain = (error: Error): void => log(`MCP server "${server.name}" failed: ${error.message}`);
      const client = new McpClient(server, cwd, () => {
        this.refreshing = this.refreshing.then(list).catch(complain);
      });
      this.listed.set(client, []);
      await client.connect().then(list).catch(complain);
    });
    await Promise.race([Promise.all(ready), sleep(scenario.mcpReadyLimitMs ?? READY_LIMIT_MS)]);
  }

  /** Resolves once a change of tools that a server has announced is known. */
  async settled(): Promise<void> {
    await this.refreshing;
  }

  /** Loaded tools share a budget; the largest are dropped until the rest fit. */
  tools(): McpTool[] {
    const sessions = scenario.sharedMcp && !flags.has('process-per-session') ? [...open] : [this];
    const all = sessions.flatMap(({ listed }) => [...listed.values()].flat());
    const bySize = all.filter(({ eager }) => eager).sort((a, b) => tokensOf(a) - tokensOf(b));
    let spent = 0;
    const dropped = bySize.filter((tool) => {
      spent += tokensOf(tool);
      return spent > BUDGET_TOKENS;
    });
    return all.filter((tool) => !dropped.includes(tool));
  }

  close(): void {
    for (const client of this.listed.keys()) client.close();
    this.listed.clear();
    open.delete(this);
  }

  private async list(client: McpClient, server: ServerConfig, conversationId: string): Promise<void> {
    const definitions = await client.listTools();
    if (!this.listed.has(client)) return;
    const tools = definitions.map((definition) => {
      const eager = server.eager || (definition._meta as Json | undefined)?.['antigravity/alwaysLoad'] === true;
      return { name: String(definition.name), server, client, definition, eager };
    });
    this.listed.set(client, tools);
    const kept = this.tools();
    const dropped = tools.filter((tool) => !kept.includes(tool)).map(({ name }) => name);
    record({ type: 'mcp', conversationId, server: server.name, tools: definitions, dropped });
  }
}

function tokensOf({ definition }: McpTool): number {
  return Buffer.byteLength(JSON.stringify(definition)) / 3;
}
