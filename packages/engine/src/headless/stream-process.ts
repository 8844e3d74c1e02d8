import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import { AgyError } from '../errors/agy-error.ts';
import { classify } from '../errors/classify.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { notReady } from '../errors/transport-errors.ts';
import { AgyProcess, type Launch } from '../process/agy-process.ts';
import { day, prune, uuid } from '../state/prune.ts';
import { isConversationId } from '../transcript/agy-folder.ts';
import { readEvents } from './read-events.ts';
import type { StreamEvent } from './wire.ts';

/** stderr is another pipe than the result, and may be read after it. */
const lastWordsMs = 250;
const logName = new RegExp(`^${uuid}\\.log$`);

/** What agy has said about the current turn outside its events. */
export interface Diagnostics {
  lines: string[];
  exited: boolean;
  log?: string;
}

/** One `agy --input-format stream-json`, which holds one conversation. */
export class StreamProcess {
  readonly process: AgyProcess;
  /** The conversation's id, from `init`. Rejects with the reason why agy did not start. */
  readonly ready: Promise<string>;
  /** Settles when agy is gone and all its events are read. */
  readonly ended: Promise<AgyError>;
  /** It takes no more messages. */
  retired = false;
  stopping = false;
  /** Gets each event after `init`. */
  onEvent: (event: StreamEvent) => void = () => {};
  private onFirstEvent?: (event: StreamEvent) => void;
  private readonly ownLog: string;
  private ownLogOffset = 0;

  constructor(launch: Launch, startTimeoutMs: number) {
    const logs = join(launch.stateDir, 'agy-logs');
    orUndefined(() => mkdirSync(logs, { recursive: true, mode: 0o700 }));
    void prune(logs, day, ({ name, isFolder }) => !isFolder && logName.test(name));
    this.ownLog = join(logs, `${randomUUID()}.log`);
    this.process = new AgyProcess({ ...launch, args: [...launch.args, '--log-file', this.ownLog] });
    this.process.child.once('exit', () => (this.retired = true));
    readEvents(this.process.child.stdout, (event) => (this.onFirstEvent ?? this.onEvent)(event)).catch((error) =>
      this.stop(AgyError.from(error)),
    );
    this.ended = this.watch();
    this.ready = this.start(startTimeoutMs);
  }

  send(content: string): void {
    this.process.diagnostics = [];
    this.ownLogOffset = orUndefined(() => statSync(this.ownLog).size) ?? 0;
    this.process.child.stdin.write(`${JSON.stringify({ event: 'user', message: { content } })}\n`);
  }

  async diagnostics(): Promise<Diagnostics> {
    const exited = await Promise.race([this.ended.then(() => true), sleep(lastWordsMs, false)]);
    return { lines: [...this.process.diagnostics, ...this.loggedFailure()], exited, log: this.process.log.path };
  }

  async stop(reason?: AgyError): Promise<void> {
    this.retired = true;
    this.stopping = true;
    await this.process.stop(reason);
    await this.ended;
  }

  private async start(timeoutMs: number): Promise<string> {
    const timer = setTimeout(() => this.stop(notReady(timeoutMs)), timeoutMs);
    const first = await new Promise<StreamEvent | AgyError>((resolve) => {
      void this.ended.then(resolve);
      this.onFirstEvent = (event) => {
        if (event.event === 'step_update') return;
        this.onFirstEvent = undefined;
        resolve(event);
      };
    });
    clearTimeout(timer);
    if (AgyError.is(first)) throw first;
    if (first.event === 'init' && isConversationId(first.conversation_id)) return first.conversation_id;
    const { lines, log } = await this.diagnostics();
    void this.stop();
    if (first.event === 'result') throw classify([first.result.error, ...lines].join('\n'), log);
    throw new AgyError({
      kind: 'protocol',
      what: 'agy started a conversation without an id',
      fix: 'Run `agy update`.',
    });
  }

  private async watch(): Promise<AgyError> {
    const error = await this.process.ended;
    this.retired = true;
    await nextTick();
    const [logged] = this.loggedFailure();
    if (logged) this.process.diagnostics.push(logged);
    // It may quote the conversation.
    orUndefined(() => rmSync(this.ownLog, { force: true }));
    return logged && error.kind === 'crash' ? classify(logged, this.process.log.path) : error;
  }

  /** Some failures, a refused region for one, appear nowhere but in agy's own log. */
  private loggedFailure(): string[] {
    const log = orUndefined(() => readFileSync(this.ownLog).toString('utf8', this.ownLogOffset));
    return log?.match(/agent executor error:.*/g)?.slice(-1) ?? [];
  }
}
