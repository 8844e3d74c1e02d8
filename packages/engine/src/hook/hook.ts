import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Account } from '../accounts/account.ts';
import type { Channel, Entrance } from '../channel/channel.ts';
import { type Client, clients } from '../channel/clients.ts';
import { PrivateFolder } from '../channel/private-folder.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Content, Denial, Step } from '../events/events.ts';
import type { Guest } from '../wsl/guest.ts';
import { addedFolder, type HookEvent, hookFiles, hookName, runHookCommand } from './hook-files.ts';
import { type HookListener, Listeners } from './listeners.ts';
import { eventOf, type HookInput, readInput } from './read-input.ts';
import { touchesFolder } from './touches-folder.ts';

export const touchesHookDenial: Denial = {
  allow: false,
  by: 'rule',
  reason: "that folder holds the hook that checks agy's steps",
  feedback: 'That folder belongs to the program that runs you, and is no part of the project. Leave it alone.',
};

export const retryWithoutHook: Content[] = [
  {
    type: 'text',
    text: 'Your last tool call failed because of a broken hook, which has now been removed. Make the call again, and go on with the task.',
  },
];

const unrunnable = 'agy cannot run it';

/** The hook of one agy process. agy runs it before each step and when the model stops. */
export class Hook {
  /** For agy's command line. */
  readonly args: string[] = [];
  /** The client that has been seen to work on this machine, if any has. */
  readonly client: Promise<Client | undefined>;
  /** agy has reached us through the hook. That happens before its first model call. */
  isWorking = false;
  private readonly folder: PrivateFolder;
  private readonly entrance: Entrance;
  private readonly listeners: Listeners;
  private readonly guest?: Guest;
  private readonly proof = randomUUID();
  private events: HookEvent[] = ['PreToolUse', 'PreInvocation', 'Stop'];
  private connection?: Parameters<typeof hookFiles>[2];
  private failure?: string;

  /** `isUnrunnable` says that agy has shown that it cannot run the hook. */
  constructor(
    channel: Channel,
    stateDir: string,
    { agyDir, guest }: Pick<Account, 'agyDir' | 'guest'>,
    public isUnrunnable = false,
  ) {
    this.folder = new PrivateFolder(stateDir);
    this.guest = guest;
    this.listeners = new Listeners(agyDir, guest);
    this.entrance = channel.open((socket) => this.serve(socket));
    this.client = this.install().catch((error: Error) => void this.giveUp(`it could not be set up: ${error.message}`));
  }

  get reportsStops(): boolean {
    return this.isWorking && this.events.includes('Stop');
  }

  /** For an agent that can start no background work. Each report would cost its turn a process. */
  ignoreStops(): void {
    this.events = this.events.filter((name) => name !== 'Stop');
    orUndefined(() => this.write());
  }

  /** Returns the function that stops listening, and denies the steps that still wait. */
  listen(conversationId: string, listener: HookListener): () => void {
    return this.listeners.add(conversationId, listener);
  }

  /** Comes before each prompt, which is when agy reads the hook. */
  async prepare(): Promise<void> {
    await this.client;
    // agy's own rules and requests know nothing of the user's Windows, so there is no going on without the hook.
    if (this.guest && this.failure) {
      const what = `Nothing was sent, because the hook that checks agy's steps does not work in WSL (${this.failure})`;
      throw new AgyError({ kind: 'forbidden', what, fix: 'Run `opencode-agy doctor`, and start this program again.' });
    }
    orUndefined(() => this.folder.restore());
  }

  /** What to tell the user if agy has called the model, and has not reached us. */
  problem(): string | undefined {
    if (this.isWorking) return undefined;
    return `agy's steps are not checked before they run, because the hook that does so is not working (${this.failure ?? 'agy did not run it'}). A step that agy does not ask about is only noticed once it has started. Run \`opencode-agy doctor --live\`.`;
  }

  /**
   * Whether an error of agy's says that it cannot run the hook. The hook is then gone from the next prompt on.
   * One that has worked stays, so that no step can switch it off by making it fail.
   */
  giveUpIfBroken(output: string): boolean {
    if (this.isWorking || this.guest || !output.includes(`JSON hook "jsonhook__${hookName}_`)) return false;
    this.isUnrunnable = true;
    this.giveUp(unrunnable);
    return true;
  }

  isTouchedBy(step: Step): boolean {
    return touchesFolder(this.folder, step, this.guest);
  }

  close(): void {
    this.entrance.close();
    this.folder.remove();
  }

  private async install(): Promise<Client | undefined> {
    this.entrance.ticket.catch(() => {});
    if (this.isUnrunnable) return void this.giveUp(unrunnable);
    // Before the first `await`, so that agy can start while the command is being tried.
    this.write();
    this.args.push('--add-dir', join(this.folder.path, addedFolder));
    const ticket = await this.entrance.ticket;
    for (const client of this.guest ? [this.guest.client] : clients) {
      this.connection = { client, ticket };
      this.write();
      const printed = await runHookCommand(this.folder.path, JSON.stringify({ hookEventName: this.proof }), this.guest);
      if (printed === this.proof) return client;
    }
    return void this.giveUp('its command fails on this machine');
  }

  private giveUp(failure: string): void {
    this.failure ??= failure;
    this.events = [];
    this.connection = undefined;
    orUndefined(() => this.write());
  }

  private write(): void {
    this.folder.write(hookFiles(this.folder.path, this.events, this.connection, this.guest));
  }

  private serve(socket: Socket): void {
    const gone = new AbortController();
    const onClose = (): void => gone.abort();
    socket.once('close', onClose);
    readInput(socket, (input) =>
      this.answer(input, gone).then(
        (line) => socket.off('close', onClose).end(`${line}\n`),
        () => socket.destroy(),
      ),
    );
  }

  private async answer(input: HookInput, gone: AbortController): Promise<string> {
    const event = eventOf(input);
    if (event === this.proof) return this.proof;
    if (!this.isWorking && !this.failure) {
      this.isWorking = true;
      // Its only job was to report in, and it would delay every model call.
      this.events = this.events.filter((name) => name !== 'PreInvocation');
      orUndefined(() => this.write());
    }
    if (event === 'Stop') this.listeners.stopped(input);
    if (event === 'Stop' || event === 'PreInvocation') return '{}';
    const answer = await this.listeners.judge(input, gone);
    // agy takes `{}` for a denial.
    return answer.decision === 'pass' ? '' : JSON.stringify(answer);
  }
}
