import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../accounts/account.ts';
import { cacheCommands } from '../catalog/commands.ts';
import type { EngineConfig } from '../config/config.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { notReady, oversizeLine } from '../errors/transport-errors.ts';
import type { Hook } from '../hook/hook.ts';
import { AgyProcess, type Launch } from '../process/agy-process.ts';
import { checkRelay } from '../relay/check-relay.ts';
import type { Endpoint } from '../relay/endpoint.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import { pathForAgy } from '../wsl/guest.ts';
import { answerPermission, answerQuestion, cancelledPermission } from './answer-requests.ts';
import { Connection } from './connection.ts';
import { checkAgent } from './custom-agent.ts';
import { handshake, type Offers } from './handshake.ts';
import { reopen } from './reopen.ts';
import { AcpSession } from './session.ts';
import { personalPlan } from './sign-in.ts';
import * as wire from './wire.ts';

const maxIdleSessions = 32;
/** A first session has been seen to take over a minute. */
const setupTimeoutMs = 120_000;

/** One `agy acp` process and the sessions that are open in it. */
export class Agent {
  readonly process: AgyProcess;
  readonly connection: Connection;
  readonly sessions = new Map<string, AcpSession>();
  readonly replays = new Map<string, number>();
  offers: Offers = {};
  /** A retired process takes no new turns, and ends when it has finished what it is doing. */
  retired = false;
  private readonly ready: Promise<unknown>;
  /** Sessions that agy would not close. They stay listed, so that nobody opens one in a second process. */
  private readonly stuck = new Set<AcpSession>();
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
    /** Told when a session's jobs change. */
    readonly onChange: () => void,
  ) {
    this.process = new AgyProcess(launch);
    this.connection = new Connection(this.process, {
      update: (id, update) => this.onUpdate(id, update),
      permission: async (params) => {
        const session = this.listening(params.sessionId);
        return session ? answerPermission(session.stream, params, session.spec) : cancelledPermission;
      },
      question: async (params) => {
        const session = this.listening(params.sessionId);
        return session ? answerQuestion(session.stream, params) : { action: 'cancel' };
      },
      // The line's owner is unknown, so among several chats each gets its one chance to recover.
      oversizeLine: () => void this.stop(oversizeLine(this.busySessions().length > 1 ? 'crash' : 'protocol')),
    });
    this.process.child.once('exit', () => (this.retired = true));
    void this.process.ended.then((error) => {
      this.retired = true;
      for (const session of this.sessions.values()) session.closed(error);
      this.sessions.clear();
      orUndefined(() => launch.agyLog && rmSync(launch.agyLog));
      clearTimeout(this.tidyTimer);
    });
    this.ready = handshake(this.request, account).then((offers) => (this.offers = offers));
    // `open` reports it, but may not be waiting yet.
    this.ready.catch(() => {});
  }

  /** Starts or resumes a session, and marks it in use. */
  async open(spec: ConversationSpec, offered?: Promise<Endpoint>): Promise<AcpSession> {
    this.opening++;
    let endpoint: Endpoint | undefined;
    try {
      endpoint = await offered;
      await this.ready;
      const append = this.offers.appendsToSystemPrompt && spec.instructions;
      const cwd = spec.tools?.lean ? this.launch.cwd : spec.directory;
      const params = {
        cwd: pathForAgy(cwd, this.account.guest),
        mcpServers: endpoint ? [endpoint.server] : [],
        _meta: append ? { antigravity: { systemPrompt: { append } } } : undefined,
      };
      const reply = await (spec.id ? reopen(this, spec.id, params) : this.request('session/new', params));
      const opened = wire.openedSession.parse(reply);
      const id = spec.id ?? opened.sessionId;
      if (!id)
        throw new AgyError({ kind: 'protocol', what: 'agy opened a session without an id', fix: 'Run `agy update`.' });
      if (this.config.agent && this.launch.agyLog) checkAgent(this.config.agent, this.launch.agyLog);
      const session = new AcpSession(id, this, spec, opened, personalPlan(this.account, opened._meta), endpoint);
      if (endpoint) endpoint.conversationId = id;
      this.sessions.set(id, session);
      if (endpoint)
        await checkRelay(endpoint, this.launch.agyLog, this.config.terminationGraceMs).catch((error) => {
          void this.letGo(session);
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

  /** Makes way for another writer, by ending the process if nothing less will do. */
  async close(session: AcpSession): Promise<void> {
    if (this.stuck.has(session) || !(await this.letGo(session))) await this.stop();
  }

  /** False when agy holds on to the session, and other chats need the process. */
  async abandon(session: AcpSession): Promise<boolean> {
    this.retired = true;
    const isShared = (): boolean => this.opening > 0 || this.busySessions().some((other) => other !== session);
    if (isShared() && (await this.letGo(session)) && this.offers.close) return true;
    // The other chats gain nothing from a process that is frozen, and can go on only when it has ended.
    if (isShared()) await this.checkAlive(this.config.terminationGraceMs);
    if (isShared()) {
      this.holdOn(session);
      return false;
    }
    await this.stop();
    return true;
  }

  /** A request that agy should answer promptly. A process that does not is retired. */
  readonly request = async (
    method: string,
    params: object,
    timeoutMs = Math.min(setupTimeoutMs, this.config.idleTimeoutMs),
  ): Promise<unknown> => {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.retire();
        reject(notReady(timeoutMs, method));
      }, timeoutMs);
    });
    return Promise.race([this.connection.request(method, params), late]).finally(() => clearTimeout(timer));
  };

  /** Asks something that changes nothing, and ends a process that does not even refuse. */
  async checkAlive(withinMs = setupTimeoutMs): Promise<void> {
    const frozen = new AgyError({ kind: 'timeout', what: 'agy stopped answering', fix: 'Ask it to go on.' });
    const timer = setTimeout(() => this.stop(frozen), withinMs).unref();
    await this.ping();
    clearTimeout(timer);
  }

  /** Settles when agy has answered or refused, or has ended. */
  async ping(): Promise<void> {
    await this.connection.request('session/list', {}).catch(() => {});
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

  /** Closes idle sessions, then the process. A job, such as a dev server, keeps its session and the process. */
  tidy(): void {
    clearTimeout(this.tidyTimer);
    const { keepWarmMs } = this.config;
    const idle = [...this.sessions.values()].filter(({ isBusy }) => !isBusy).sort((a, b) => b.lastUsed - a.lastUsed);
    const expired = idle.filter(
      (session, rank) => this.retired || rank >= maxIdleSessions || Date.now() - session.lastUsed >= keepWarmMs,
    );
    const isUnused = this.opening === 0 && expired.length === this.sessions.size;
    this.lastUsed = Math.max(this.lastUsed, idle[0]?.lastUsed ?? 0);
    if (isUnused && (this.retired || Date.now() - this.lastUsed >= keepWarmMs)) return void this.stop();
    for (const session of expired) if (!this.stuck.has(session)) void this.letGo(session);
    this.tidyTimer = setTimeout(() => this.tidy(), Math.min(Math.max(keepWarmMs, 100), 60_000)).unref();
  }

  /** Whether agy has let go. Where it cannot be asked to, a cancel leaves the session with nothing to write. */
  private async letGo(session: AcpSession): Promise<boolean> {
    const { id: sessionId, isBusy } = session;
    if (this.sessions.get(sessionId) !== session) return true;
    this.sessions.delete(sessionId);
    if (isBusy) this.connection.notify('session/cancel', { sessionId });
    session.closed(new AgyError({ kind: 'failed', what: 'agy had to let go of the conversation' }));
    if (!this.offers.close) return true;
    return this.request('session/close', { sessionId }, this.config.terminationGraceMs).then(
      () => true,
      (error) => !isBusy || !AgyError.is(error, 'timeout'),
    );
  }

  private holdOn(session: AcpSession): void {
    this.stuck.add(session);
    this.sessions.set(session.id, session);
  }

  private listening(id: string): AcpSession | undefined {
    const session = this.sessions.get(id);
    return session && !this.stuck.has(session) ? session : undefined;
  }

  private busySessions(): AcpSession[] {
    return [...this.sessions.values()].filter(({ isBusy }) => isBusy);
  }

  private onUpdate(sessionId: string, update: wire.Update): void {
    const replayed = this.replays.get(sessionId);
    if (update.sessionUpdate === 'available_commands_update') {
      const commands = wire.sessionNews.safeParse(update).data?.availableCommands;
      this.commands = commands?.map((command) => command.name);
      // It can come in one read with the reply that opens the session.
      setImmediate(() => {
        const spec = this.sessions.get(sessionId)?.spec;
        if (commands && spec && !spec.tools?.lean) cacheCommands(this.config.stateDir, spec.directory, commands);
      });
      this.commandsListed();
    } else if (replayed === undefined) this.sessions.get(sessionId)?.onUpdate(update);
    else if (update.content || update.sessionUpdate === 'tool_call') this.replays.set(sessionId, replayed + 1);
  }
}
