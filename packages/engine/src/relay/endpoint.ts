import { join } from 'node:path';
import type { Channel } from '../channel/channel.ts';
import { type Client, endOfInput, runtimeClient } from '../channel/clients.ts';
import { PrivateFolder } from '../channel/private-folder.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { ToolResult } from '../events/events.ts';
import { findSubagent } from '../hook/find-subagent.ts';
import type { Relay } from './relay.ts';
import { failure } from './result-pages.ts';
import { serverName, type ToolList } from './tool-list.ts';

/** A conversation's tools, as the stdio MCP server that agy starts for it. */
export class Endpoint {
  /** The entry for ACP's `mcpServers`. agy may store it, so it holds no secret. */
  server: object = {};
  /** Set once agy has opened the session. */
  conversationId?: string;
  /** agy has started the server. */
  isStarted = false;
  isListed = false;
  /** Set while a turn runs. */
  relay?: Relay;
  private onListed = (): void => {};
  /** Settles once agy has fetched the tools. */
  readonly listed = new Promise<void>((resolve) => (this.onListed = resolve));

  constructor(
    readonly tools: ToolList,
    readonly close: () => void,
  ) {}

  attach(relay: Relay | undefined): void {
    this.relay = relay;
    if (relay) relay.endpoint = this;
  }

  list(): ToolList['definitions'] {
    this.isListed = true;
    this.onListed();
    return this.tools.definitions;
  }
}

/** The endpoints of one agy process. */
export class Endpoints {
  private readonly open = new Set<Endpoint>();

  constructor(
    private readonly channel: Channel,
    private readonly stateDir: string,
    private readonly agyDir: string,
  ) {}

  /** `proven` is the client that works for the hook. */
  async add(tools: ToolList, proven: Promise<Client | undefined>): Promise<Endpoint> {
    const [{ serveMcp }, client = runtimeClient] = await Promise.all([import('./serve-mcp.ts'), proven]);
    const folder = new PrivateFolder(this.stateDir);
    const entrance = this.channel.open((socket) => {
      endpoint.isStarted = true;
      socket.on('data', (chunk: Buffer) => chunk.at(-1) === endOfInput && socket.destroy());
      serveMcp(socket, { list: () => endpoint.list(), call: (...call) => this.call(...call) });
    });
    const endpoint = new Endpoint(tools, () => {
      this.open.delete(endpoint);
      entrance.close();
      folder.remove();
    });
    try {
      folder.write({ [client.scriptName]: client.script(await entrance.ticket, 'pipe') });
    } catch (cause) {
      endpoint.close();
      const what = `The tools could not be offered to agy (${(cause as Error).message})`;
      throw new AgyError({ kind: 'failed', what, fix: `Check that ${this.stateDir} can be written to.`, cause });
    }
    endpoint.server = {
      name: serverName,
      command: client.command,
      args: [...client.args, join(folder.path, client.scriptName)],
      env: Object.entries(client.env).map(([name, value]) => ({ name, value })),
    };
    this.open.add(endpoint);
    return endpoint;
  }

  /** The sessions of one process may see each other's servers, so the caller decides whose tools run, not the server. */
  private async call(
    caller: string,
    name: string,
    input: Record<string, unknown>,
    gone: AbortSignal,
  ): Promise<ToolResult> {
    const all = [...this.open];
    const own = all.filter(({ conversationId }) => conversationId === caller);
    const isParent = ({ conversationId }: Endpoint): boolean =>
      conversationId !== undefined && findSubagent(this.agyDir, conversationId, caller) !== undefined;
    const [owner, rival] = own.length > 0 ? own : all.filter(isParent);
    if (!owner || rival) return failure('This tool was not offered to this conversation.');
    return (await owner.relay?.call(name, input, gone)) ?? failure('The turn is over, so nobody can run this tool.');
  }
}
