import { accountFlags } from '../accounts/account-home.ts';
import type { Engine } from '../engine.ts';
import { AgyError } from '../errors/agy-error.ts';
import { closedError } from '../errors/transport-errors.ts';
import type { Conversation, ConversationSpec, Transport } from '../transport.ts';
import { Agent } from './agent.ts';
import type { Session } from './session.ts';

/** One warm process for each account and set of launch flags, and one session for each conversation. */
export class AcpTransport implements Transport {
  /** Each live process, with what it was started from. Retired ones stay here until they have ended. */
  private readonly agents = new Map<Agent, { key: string; fingerprint: string }>();
  private spare?: Promise<Session | undefined>;

  constructor(private readonly engine: Engine) {}

  async open(spec: ConversationSpec): Promise<Conversation> {
    const session = spec.id ? await this.resume(spec.id, spec) : await this.start(spec);
    try {
      await session.configure(spec);
      return session;
    } catch (error) {
      session.finish();
      // Each session leaves 450 KB in agy's folder, so one that was never prompted is used for the next chat.
      if (!spec.id) this.spare ??= Promise.resolve(session);
      throw error;
    }
  }

  async prewarm(spec: ConversationSpec): Promise<void> {
    // A spare that has been closed is resumed, so that there is never a second one.
    const opening = this.start(spec).then((session) => {
      session.finish();
      return session;
    });
    this.spare = opening.catch(() => undefined);
    await opening;
  }

  async release(id: string): Promise<void> {
    const session = this.find(id);
    await session?.agent.close(session);
  }

  isWarm(account: string): boolean {
    return [...this.agents.keys()].some((agent) => agent.account.name === account && !agent.retired);
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.keys()].map((agent) => agent.stop(closedError())));
  }

  private async start(spec: ConversationSpec): Promise<Session> {
    const offered = this.spare;
    this.spare = undefined;
    const spare = await offered;
    if (spare?.agent.account.name === spec.account.name) {
      try {
        return await this.resume(spare.id, spec);
      } catch (error) {
        if (!AgyError.is(error, 'conversation-lost')) throw error;
      }
    } else if (spare) this.spare ??= offered;
    return (await this.agentFor(spec)).open(spec);
  }

  private async resume(id: string, spec: ConversationSpec): Promise<Session> {
    const agent = await this.agentFor(spec);
    const session = this.find(id);
    // The directory and the instructions can only be given when a session is opened.
    if (
      session?.agent === agent &&
      session.spec.directory === spec.directory &&
      session.spec.instructions === spec.instructions
    ) {
      session.inUse = true;
      return session;
    }
    await this.release(id);
    return (await this.agentFor(spec)).open({ ...spec, id });
  }

  private find(id: string): Session | undefined {
    return [...this.agents.keys()].find((agent) => agent.sessions.has(id))?.sessions.get(id);
  }

  private async agentFor({ account, sandbox }: ConversationSpec): Promise<Agent> {
    const binary = await this.engine.installation.binary();
    const args = ['acp', ...accountFlags(account), ...(sandbox ? ['--sandbox'] : [])];
    const key = JSON.stringify([account.name, account.apiKey, args]);
    for (const [agent, started] of this.agents) {
      if (agent.retired) continue;
      if (started.fingerprint !== binary.fingerprint) agent.retire();
      else if (started.key === key) return agent;
    }
    const agent = new Agent(this.engine.installation.launch(binary, account, args), account, this.engine.config);
    this.agents.set(agent, { key, fingerprint: binary.fingerprint });
    this.engine.events.emit('warm');
    void agent.process.ended.then(() => {
      this.agents.delete(agent);
      this.engine.events.emit('warm');
    });
    return agent;
  }
}
