import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { version } from '../../../../package.json';
import type { Account } from '../accounts/account.ts';
import type { EngineConfig } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { notReady, oversizeLine } from '../errors/transport-errors.ts';
import type { Hook } from '../hook/hook.ts';
import { AgyProcess, type Launch } from '../process/agy-process.ts';
import { checkRelay } from '../relay/check-relay.ts';
import type { Endpoint } from '../relay/endpoint.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import { Connection } from './connection.ts';
import { Session } from './session.ts';
import { authMethods, personalPlan } from './sign-in.ts';
import * as wire from './wire.ts';

const maxSessions = 32;
/** A first session has been seen to take over a minute. */
const setupTimeoutMs = 120_000;

/** One `agy acp` process and the sessions that are open in it. */
export class Agent {
  readonly process: AgyProcess;
  readonly connection: Connection;
  readonly sessions = new Map<string, Session>();
  /** A retired process takes no new turns, and ends when it has finished what it is doing. */
  retired = false;
  private readonly ready: Promise<void>;
  private opening = 0;
  private lastUsed = Date.now();
  private tidyTimer?: NodeJS.Timeout;
  private commands?: string[];
  private commandsListed = (): void => {};
  private readonly firstCommands = new Promise<void>((resolve) => (this.commandsListed = resolve));

  constructor(
    private readonly launch: Launch & { agyLog?: string },
    readonly account: Account,
    readonly config: EngineConfig,
    readonly hook: Hook,
  ) {
    this.process = new AgyProcess(launch);
    this.connection = new Connection(this.process, {
      update: (id, update) => this.onUpdate(id, update),
      permission: async (params) =>
        this.sessions.get(params.sessionId)?.onPermission(params) ?? { outcome: { outcome: 'cancelled' } },
      question: async (params) => this.sessions.get(params.sessionId)?.onQuestion(params) ?? { action: 'cancel' },
      // The line's owner is unknown, so among several chats each gets its one chance to recover.
      oversizeLine: () => void this.stop(oversizeLine(this.busySessions() > 1 ? 'crash' : 'protocol')),
    });
    this.process.child.once('exit', () => (this.retired = true));
    void this.process.ended.then(() => {
      this.retired = true;
      for (const session of this.sessions.values()) session.endpoint?.close();
      this.sessions.clear();
      orUndefined(() => launch.agyLog && rmSync(launch.agyLog));
      clearTimeout(this.tidyTimer);
    });
    this.ready = this.handshake();
    // `open` reports it, but may not be waiting yet.
    this.ready.catch(() => {});
  }

  /** Starts or resumes a session, and marks it in use. */
  async open(spec: ConversationSpec, offered?: Promise<Endpoint>): Promise<Session> {
    this.opening++;
    let endpoint: Endpoint | undefined;
    try {
      endpoint = await offered;
      await this.ready;
      const _meta = spec.instructions ? { antigravity: { systemPrompt: { append: spec.instructions } } } : undefined;
      const cwd = spec.tools?.lean ? this.launch.cwd : spec.directory;
      const params = { sessionId: spec.id, cwd, mcpServers: endpoint ? [endpoint.server] : [], _meta };
      // Not `session/load`, which replays the history and "succeeds" for a conversation that is gone.
      const opened = wire.openedSession.parse(await this.request(spec.id ? 'session/resume' : 'session/new', params));
      const id = spec.id ?? opened.sessionId;
      if (!id)
        throw new AgyError({ kind: 'protocol', message: 'agy opened a session without an id. Run `agy update`.' });
      const session = new Session(id, this, spec, opened, personalPlan(this.account, opened._meta), endpoint);
      if (endpoint) endpoint.conversationId = id;
      session.inUse = true;
      this.sessions.set(id, session);
      if (endpoint)
        await checkRelay(endpoint, this.launch.agyLog, this.config.terminationGraceMs).catch((error) => {
          void this.close(session);
          throw error;
        });
      return session;
    } catch (error) {
      endpoint?.close();
      // agy reads its sign-in when it starts, so this process would never get better.
      if (!AgyError.is(error, 'conversation-lost')) this.retired = true;
      throw error;
    } finally {
      this.opening--;
      this.lastUsed = Date.now();
      this.tidy();
    }
  }

  async close(session: Session): Promise<void> {
    if (this.sessions.get(session.id) !== session) return;
    this.sessions.delete(session.id);
    session.endpoint?.close();
    await this.request('session/close', { sessionId: session.id }, this.config.terminationGraceMs).catch(() => {});
  }

  /** A request that agy should answer promptly. A process that does not is retired. */
  async request(
    method: string,
    params: object,
    timeoutMs = Math.min(setupTimeoutMs, this.config.idleTimeoutMs),
  ): Promise<unknown> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.retire();
        reject(notReady(timeoutMs, method));
      }, timeoutMs);
    });
    return Promise.race([this.connection.request(method, params), late]).finally(() => clearTimeout(timer));
  }

  async hasCommand(name: string): Promise<boolean> {
    // agy lists its commands just after it has opened a session.
    if (!this.commands) await Promise.race([this.firstCommands, sleep(1000)]);
    return this.commands?.includes(name) ?? false;
  }

  retire(): void {
    this.retired = true;
    this.tidy();
  }

  stop(reason?: AgyError): Promise<void> {
    this.retired = true;
    return this.process.stop(reason);
  }

  /** Closes idle sessions, then the process. What agy still runs for the user, such as a dev server, keeps both. */
  tidy(): void {
    clearTimeout(this.tidyTimer);
    const { keepWarmMs } = this.config;
    const idle = [...this.sessions.values()]
      .filter((session) => !session.inUse)
      .sort((a, b) => b.lastUsed - a.lastUsed);
    const expired = idle.filter(
      (session, rank) => this.retired || rank >= maxSessions || Date.now() - session.lastUsed >= keepWarmMs,
    );
    const serving = expired.some((session) => session.ranCommand) && this.process.runsCommands();
    const closable = expired.filter((session) => !(serving && session.ranCommand));
    const unused = this.opening === 0 && closable.length === this.sessions.size;
    this.lastUsed = Math.max(this.lastUsed, idle[0]?.lastUsed ?? 0);
    if (unused && (this.retired || Date.now() - this.lastUsed >= keepWarmMs)) return void this.stop();
    for (const session of closable) void this.close(session);
    this.tidyTimer = setTimeout(() => this.tidy(), Math.min(Math.max(keepWarmMs, 100), 60_000)).unref();
  }

  private busySessions(): number {
    return [...this.sessions.values()].filter((session) => session.inUse).length;
  }

  private async handshake(): Promise<void> {
    await this.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: { elicitation: { form: {} } },
      clientInfo: { name: 'opencode-agy-provider', version },
    });
    const methodId = authMethods[this.account.auth];
    if (!methodId) return;
    const reply = wire.authenticated.safeParse(await this.request('authenticate', { methodId }));
    personalPlan(this.account, reply.data?._meta);
  }

  private onUpdate(sessionId: string, update: wire.Update): void {
    if (update.sessionUpdate !== 'available_commands_update') return this.sessions.get(sessionId)?.onUpdate(update);
    this.commands = wire.sessionNews.safeParse(update).data?.availableCommands?.map((command) => command.name);
    this.commandsListed();
  }
}
