import { accountFlags } from '../accounts/account-home.ts';
import { Channel } from '../channel/channel.ts';
import { launchFlags } from '../config/launch-flags.ts';
import { AgyError } from '../errors/agy-error.ts';
import { closedError } from '../errors/transport-errors.ts';
import type { BackgroundJob } from '../events/events.ts';
import { Hook } from '../hook/hook.ts';
import { Endpoints } from '../relay/endpoint.ts';
import { leanAgent, leanFolder, newAgyLog } from '../relay/lean-agent.ts';
import type { TransportContext } from '../transport/context.ts';
import type { Conversation, ConversationSpec, Transport } from '../transport/transport.ts';
import { Agent } from './agent.ts';
import { agentProject } from './custom-agent.ts';
import type { AcpSession } from './session.ts';

/** One warm process for each account and set of launch flags, and one session for each conversation. */
export class AcpTransport implements Transport {
  /** Each live process, with what it was started from. Retired ones stay here until they have ended. */
  private readonly agents = new Map<Agent, { key: string; fingerprint: string; endpoints: Endpoints }>();
  private readonly channel = new Channel();
  private spare?: Promise<AcpSession | undefined>;

  constructor(private readonly context: TransportContext) {}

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

  jobs(id: string): BackgroundJob[] {
    return this.find(id)?.background.list() ?? [];
  }

  async stopJobs(id: string): Promise<void> {
    if (this.jobs(id).length > 0) await this.find(id)?.stop();
  }

  async ping(id: string): Promise<void> {
    await this.find(id)?.agent.ping();
  }

  isWarm(account: string): boolean {
    return [...this.agents.keys()].some((agent) => agent.account.name === account && !agent.retired);
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.keys()].map((agent) => agent.stop(closedError())));
  }

  private async start(spec: ConversationSpec): Promise<AcpSession> {
    const offered = this.spare;
    this.spare = undefined;
    const spare = await offered;
    // A conversation keeps the agent that it was started with.
    const agentOf = ({ tools, directory }: ConversationSpec): string | undefined =>
      tools?.lean ? leanAgent : agentProject(this.context.config.agent, directory);
    if (spare?.agent.account.name === spec.account.name && agentOf(spare.spec) === agentOf(spec)) {
      try {
        return await this.resume(spare.id, spec);
      } catch (error) {
        if (!AgyError.is(error, 'conversation-lost')) throw error;
      }
    } else if (spare) this.spare ??= offered;
    return this.openIn(spec);
  }

  private async resume(id: string, spec: ConversationSpec): Promise<AcpSession> {
    const agent = await this.agentFor(spec);
    const session = this.find(id);
    // The directory, the instructions and the tools can only be given when a session is opened.
    if (
      session?.agent === agent &&
      session.spec.directory === spec.directory &&
      session.spec.instructions === spec.instructions &&
      session.endpoint?.tools.fingerprint === spec.relay?.tools.fingerprint
    ) {
      session.inUse = true;
      return session;
    }
    await this.release(id);
    return this.openIn({ ...spec, id });
  }

  private async openIn(spec: ConversationSpec): Promise<AcpSession> {
    const agent = await this.agentFor(spec);
    const endpoints = this.agents.get(agent)?.endpoints;
    const endpoint = spec.relay && endpoints?.add(spec.relay.tools, agent.hook.client);
    return agent.open(spec, endpoint);
  }

  private find(id: string): AcpSession | undefined {
    return [...this.agents.keys()].find((agent) => agent.sessions.has(id))?.sessions.get(id);
  }

  private async agentFor({ account, sandbox, tools, directory }: ConversationSpec): Promise<Agent> {
    const { installation, config } = this.context;
    const binary = await installation.binary();
    // Signed out, this fails quietly, where `authenticate` would open a browser and wait.
    if (account.auth === 'business' && !this.isWarm(account.name)) await this.context.catalog.refresh(account);
    // The lean agent has no tool of its own to use a folder with.
    const flags = {
      ...config,
      sandbox: sandbox || config.sandbox,
      ...(tools?.lean && { agent: leanAgent, addDirs: [] }),
    };
    const args = ['acp', ...accountFlags(account), ...launchFlags(flags)];
    const project = tools?.lean ? undefined : agentProject(config.agent, directory);
    const key = JSON.stringify([account.name, account.apiKey, args, project]);
    for (const [agent, started] of this.agents) {
      if (agent.retired) continue;
      if (started.fingerprint !== binary.fingerprint) {
        agent.retire();
        this.context.catalog.refresh(agent.account).catch(() => {});
      } else if (started.key === key) return agent;
    }
    const agyLog = flags.agent && newAgyLog(config.stateDir);
    const cwd = tools?.lean ? leanFolder(config.stateDir) : project;
    const launch = installation.launch(binary, account, agyLog ? [...args, '--log-file', agyLog] : args, cwd);
    const hook = new Hook(this.channel, config.stateDir, account);
    if (tools?.lean) hook.ignoreStops();
    const agent = new Agent(
      { ...launch, args: [...launch.args, ...hook.args], agyLog },
      account,
      config,
      hook,
      this.context.onChange,
    );
    const endpoints = new Endpoints(this.channel, config.stateDir, account.agyDir);
    this.agents.set(agent, { key, fingerprint: binary.fingerprint, endpoints });
    this.context.onChange();
    void agent.process.ended.then(() => {
      hook.close();
      this.agents.delete(agent);
      this.context.onChange();
    });
    return agent;
  }
}
