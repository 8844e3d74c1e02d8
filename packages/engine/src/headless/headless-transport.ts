import { existsSync } from 'node:fs';
import type { Account } from '../accounts/account.ts';
import { type Model, pickModel } from '../catalog/families.ts';
import { Channel } from '../channel/channel.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { closedError } from '../errors/transport-errors.ts';
import type { BackgroundJob } from '../events/events.ts';
import { Hook } from '../hook/hook.ts';
import { isAtLeast } from '../process/installation.ts';
import type { TransportContext } from '../transport/context.ts';
import type { ConversationSpec, Transport } from '../transport/transport.ts';
import { buildArgs, skipsPermissions } from './build-args.ts';
import { HeadlessSession } from './session.ts';
import { StreamProcess } from './stream-process.ts';

const maxProcesses = 16;
const startTimeoutMs = 120_000;

/** One kept-alive process for each conversation. Every flag is fixed at its start, so a change takes a new one. */
export class HeadlessTransport implements Transport {
  /** A session stays here until its process has ended. */
  private readonly sessions = new Set<HeadlessSession>();
  private readonly channel = new Channel();
  /** The fingerprint of an agy that cannot run the hook. It is not given one again. */
  private hookless?: string;
  private warming: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: TransportContext) {}

  async open(spec: ConversationSpec): Promise<HeadlessSession> {
    const session = await this.sessionFor(spec);
    await session.opened;
    if (spec.id === undefined || spec.id === session.id) return session;
    // agy only warns of an unknown id, and starts a new conversation. That one can take the re-seed.
    session.isSpare = true;
    session.finish();
    throw new AgyError({ kind: 'conversation-lost', what: `agy has no conversation "${spec.id}" on this account` });
  }

  async prewarm(spec: ConversationSpec): Promise<void> {
    // One at a time, so that a second call finds the first one's spare.
    const opening = this.warming.then(() => this.sessionFor(spec));
    this.warming = opening.then((spare) => spare.finish()).catch(() => {});
    const spare = await opening;
    for (const other of this.sessions) if (other !== spare && other.isSpare && !other.inUse) other.abandon();
    await spare.opened;
  }

  async release(id: string): Promise<void> {
    await Promise.all([...this.sessions].filter((session) => session.id === id).map(({ agy }) => agy.stop()));
  }

  jobs(id: string): BackgroundJob[] {
    return [...this.sessions].flatMap((session) => (session.id === id ? session.jobs : []));
  }

  /** The protocol has no other way to end them than to end the process. */
  async stopJobs(id: string): Promise<void> {
    for (const session of this.sessions) if (session.id === id && session.jobs.length > 0) await session.cancel();
  }

  isWarm(account: string): boolean {
    return this.live().some(({ spec }) => spec.account.name === account);
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions].map(({ agy }) => agy.stop(closedError())));
  }

  private async sessionFor(spec: ConversationSpec): Promise<HeadlessSession> {
    const { installation, conversations, config, onChange } = this.context;
    const { account, directory, id } = spec;
    const model = spec.model === undefined ? undefined : await this.listedModel(account, spec.model);
    const binary = await installation.binary();
    const version = await installation.version();
    const args = buildArgs({ ...spec, model: model?.id }, config, version);
    const key = JSON.stringify([binary.fingerprint, account.name, account.apiKey, args]);
    const warm = this.live().find(
      (session) => !session.inUse && session.key === key && (id ? session.id === id : session.isSpare),
    );
    if (warm) return warm.take(spec);

    // Two processes in one conversation write over each other.
    if (id) await this.release(id);
    if (id) args.push('--conversation', id);
    // The hook lets agy read what we stage for it. This is for an agy without the hook.
    if (id && existsSync(conversations.stagedFolder(id))) args.push('--add-dir', conversations.stagedFolder(id));
    const launch = installation.launch(binary, account, args, directory);
    this.makeRoom(this.sessions.size < maxProcesses ? [] : await this.serving());
    const hook = new Hook(this.channel, config.stateDir, account, this.hookless === binary.fingerprint);
    const startMs = Math.min(startTimeoutMs, config.idleTimeoutMs);
    const agy = new StreamProcess({ ...launch, args: [...launch.args, ...hook.args] }, startMs);
    // Older versions are not known to take that answer, and one that agy does not know blocks the step.
    const approvesSteps = !skipsPermissions(spec) && isAtLeast(version, '1.3.6');
    const session = new HeadlessSession(this.context, { agy, hook, key, model, approvesSteps }, spec);
    this.sessions.add(session);
    onChange();
    void agy.ended.then(() => {
      if (hook.isUnrunnable) this.hookless = binary.fingerprint;
      hook.close();
      this.sessions.delete(session);
      onChange();
    });
    return session;
  }

  private async listedModel(account: Account, wanted: string): Promise<Model> {
    const { catalog } = this.context;
    const known = orUndefined(() => pickModel(catalog.cached(account.name)?.models ?? [], wanted));
    if (known) return known;
    // The model may be newer than our list. Without any list, agy is the judge.
    const models = await catalog.refresh(account).catch(() => undefined);
    return models ? pickModel(models, wanted) : { id: wanted, name: wanted };
  }

  /** Ends the process that has been idle longest, sparing those that still run a command if it can. */
  private makeRoom(serving: HeadlessSession[]): void {
    const staying = [...this.sessions].filter(({ agy }) => !agy.stopping);
    if (staying.length < maxProcesses) return;
    const idle = staying.filter((session) => !session.inUse).sort((a, b) => a.lastUsed - b.lastUsed);
    const leaving = idle.find((session) => !serving.includes(session)) ?? idle[0];
    if (leaving) return leaving.abandon();
    const what = `${maxProcesses} headless agy processes are busy, which is the limit`;
    throw new AgyError({ kind: 'limited', what, fix: 'Send the message again when one has finished.' });
  }

  private async serving(): Promise<HeadlessSession[]> {
    const answers = [...this.sessions].map(async (session) => ((await session.isServing()) ? [session] : []));
    return (await Promise.all(answers)).flat();
  }

  private live(): HeadlessSession[] {
    return [...this.sessions].filter(({ agy }) => !agy.retired);
  }
}
