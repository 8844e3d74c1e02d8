import { EventEmitter } from 'node:events';
import { type Account, requireAutomation, resolveAccount } from './accounts/account.ts';
import { Catalog } from './catalog/catalog.ts';
import type { Route } from './catalog/route.ts';
import type { EngineConfig } from './config/config.ts';
import { Conversations } from './conversations/conversations.ts';
import { Prices } from './cost/prices.ts';
import { AgyError } from './errors/agy-error.ts';
import { closedError } from './errors/transport-errors.ts';
import type { BackgroundJob } from './events/events.ts';
import { Limiter } from './limiter/limiter.ts';
import { Installation, isAtLeast } from './process/installation.ts';
import { Relay } from './relay/relay.ts';
import { withoutKeys } from './text/secrets.ts';
import type { Setup, Transport } from './transport/transport.ts';
import type { TurnContext } from './turn/context.ts';
import type { TurnRequest } from './turn/request.ts';
import { runTurn } from './turn/run-turn.ts';
import type { Turn } from './turn/turn.ts';

export type TransportName = 'acp' | 'headless';

// Loaded on first use, so that a host that never picks an agy model does not pay for them.
const transportModules = {
  acp: async () => (await import('./acp/acp-transport.ts')).AcpTransport,
  headless: async () => (await import('./headless/headless-transport.ts')).HeadlessTransport,
};

/** Everything that knows agy. Making one starts nothing. */
export class Engine {
  readonly installation: Installation;
  readonly catalog: Catalog;
  readonly conversations: Conversations;
  readonly prices: Prices;
  /** `change` is sent when an agy process or a background job has started or ended. */
  readonly events = new EventEmitter<{ change: [] }>().setMaxListeners(0);
  private readonly limiters = new Map<string, Limiter>();
  private readonly transports = new Map<TransportName, Transport>();
  private readonly turns = new Set<Turn>();
  private readonly turnContext: TurnContext;

  constructor(readonly config: EngineConfig) {
    this.installation = new Installation(config);
    this.catalog = new Catalog(config.stateDir, this.installation);
    this.conversations = new Conversations(config.stateDir);
    this.prices = new Prices(config);
    const { installation, catalog, conversations, prices, turns } = this;
    this.turnContext = {
      ...{ config, installation, catalog, conversations, prices, turns },
      limiter: (account) => this.limiter(account),
      transportFor: (spec) => this.transportFor(spec),
    };
  }

  /** Returns at once. Every failure arrives as the turn's `end` event. */
  start(request: TurnRequest): Turn {
    return runTurn(this.turnContext, request);
  }

  /** Starts agy and one spare conversation, for the next turn that needs a new one. */
  async prewarm(route: Route, setup: Setup, connectedKey?: string): Promise<void> {
    const account = resolveAccount(this.config, route.account, connectedKey);
    const spec = { ...setup, account, model: route.model, relay: setup.tools && new Relay(setup.tools) };
    await (await this.transportFor(spec)).prewarm(spec);
  }

  /** Loads the code that a first turn needs, and starts nothing. */
  async preload(): Promise<void> {
    await transportModules[this.config.transport === 'headless' ? 'headless' : 'acp']();
  }

  isWarm(account: string): boolean {
    return [...this.transports.values()].some((transport) => transport.isWarm(account));
  }

  /** Lets go of a conversation, for another writer or for good. */
  async release(conversationId: string): Promise<void> {
    await Promise.all([...this.transports.values()].map((transport) => transport.release(conversationId)));
  }

  /** The commands, servers, subagents and timers that are running in a conversation. */
  jobs(conversationId: string): BackgroundJob[] {
    return withoutKeys([...this.transports.values()].flatMap((transport) => transport.jobs?.(conversationId) ?? []));
  }

  /** Ends them all, since agy cannot be told to end one. */
  async stopJobs(conversationId: string): Promise<void> {
    await Promise.all([...this.transports.values()].map((transport) => transport.stopJobs?.(conversationId)));
  }

  limiter(account: string): Limiter {
    const { stateDir, limits } = this.config;
    const limiter = this.limiters.get(account) ?? new Limiter({ stateDir, account, limits });
    this.limiters.set(account, limiter);
    return limiter;
  }

  async transportFor(spec: Setup & { account: Account }): Promise<Transport> {
    const name = await this.chooseTransport(spec);
    const open = this.transports.get(name);
    if (open) return open;
    const { config, installation, catalog, conversations } = this;
    const onChange = (): void => void this.events.emit('change');
    const Kind = await transportModules[name]();
    const transport = this.transports.get(name) ?? new Kind({ config, installation, catalog, conversations, onChange });
    this.transports.set(name, transport);
    return transport;
  }

  async chooseTransport({
    account,
    project,
    jsonSchema,
    tools,
  }: Partial<Setup> & { account: Account }): Promise<TransportName> {
    const { transport } = this.config;
    if (tools) requireAutomation(account, "Giving agy another program's tools");
    const version = await this.installation.version();
    const outdated = (problem: string): AgyError =>
      new AgyError({ kind: 'outdated', message: `agy ${version} is too old: ${problem} Run \`agy update\`.` });
    const hasAcp = isAtLeast(version, '1.5.13');
    const wantsFlag = jsonSchema !== undefined && transport === 'auto' && account.automation && !tools;
    const needsHeadless = project !== undefined || wantsFlag;
    if (transport !== 'headless' && hasAcp && !needsHeadless) return 'acp';
    if ((transport === 'acp' || tools) && !hasAcp) throw outdated('ACP needs 1.5.13.');
    if (tools)
      throw new AgyError({
        kind: 'bad-input',
        message: 'The option "tools" needs ACP, and "transport" is "headless". Change one of them.',
      });
    if (!isAtLeast(version, '1.1.15')) throw outdated('it cannot take messages on stdin.');
    if (transport === 'headless') return 'headless';
    if (!hasAcp && !account.automation)
      throw outdated('ACP needs 1.5.13, and Google counts the headless mode of older versions as automation.');
    requireAutomation(account, "agy's headless mode, which a project needs,");
    return 'headless';
  }

  /** Ends every agy process, at once or when the running turns are over. A later turn starts a new one. */
  async close({ afterTurns = false } = {}): Promise<void> {
    if (!afterTurns) for (const turn of this.turns) turn.cancel(closedError());
    // A plugin that has been loaded again may start more turns meanwhile.
    while (this.turns.size > 0) await Promise.all([...this.turns].map((turn) => turn.ended));
    await Promise.all([...this.transports.values()].map((transport) => transport.close()));
  }
}
