import type { JSONValue, LanguageModelV3StreamPart, SharedV3Warning } from '@ai-sdk/provider';
import { createIdGenerator } from '@ai-sdk/provider-utils';
import { type AgyError, noUsage, oneLine, type TurnEnd } from '@opencode-agy/engine';
import { callIdPrefix } from '../host.ts';
import type { AgyMetadata } from '../public.d.ts';
import { toHostError } from './host-error.ts';
import { toUsage } from './usage.ts';

interface Audience {
  /** Stays shared with the first part, so that a caller who reads them at the end gets the later notices. */
  warnings: SharedV3Warning[];
  inOpenCode: boolean;
  /** Shows a notice outside the stream. */
  notify(text: string): void;
}

const newCallId = createIdGenerator({ prefix: callIdPrefix.slice(0, -1), separator: callIdPrefix.slice(-1), size: 24 });

/** Writes one well-formed stream: every block that starts ends, and there is one `finish`. */
export class PartWriter {
  /** The host has been given a tool to run, and so will call again after this step. */
  calledHost = false;
  finished = false;
  private block?: { type: 'text' | 'reasoning'; id: string };
  private blocks = 0;
  private midLine = false;
  private hasStarted = false;
  private hasCardBelow = false;

  constructor(
    private readonly stream: ReadableStreamDefaultController<LanguageModelV3StreamPart>,
    private readonly audience: Audience,
  ) {
    // AI SDK 7 copies the warnings when it gets the first part, so for a program that waits for the second.
    if (audience.inOpenCode) this.start();
  }

  text(delta: string): void {
    if (delta) this.write({ type: 'text-delta', id: this.enter('text'), delta });
  }

  /** A host shows a block where it began, so a thought that follows a card needs a new one. */
  thought(delta: string): void {
    if (delta && this.hasCardBelow) this.leave();
    this.reason(delta);
  }

  /** A line of its own in the reasoning panel. */
  line(text: string): void {
    this.reason(`${this.midLine && this.block?.type === 'reasoning' ? '\n' : ''}${text}\n`);
  }

  /**
   * A line that a host shows even while the reasoning is collapsed, as the title of a block of its own. The block ends
   * at once, because `opencode run` prints it only then.
   */
  heading(text: string): void {
    if (!this.audience.inOpenCode) return this.line(text);
    this.leave();
    this.reason(`**${text.replaceAll('*', '∗')}**\n\n`);
    this.leave();
  }

  /** A part that shows nothing. */
  spacer(): void {
    const id = `spacer-${this.blocks++}`;
    this.write({ type: 'reasoning-start', id });
    this.write({ type: 'reasoning-end', id });
  }

  /** A block of the answer that is ours, and not the model's. */
  passage(text: string): void {
    this.leave();
    this.text(`${text}\n\n`);
    this.leave();
  }

  /** Both hosts collapse reasoning and hide warnings, so a notice goes to both of those and to the host as well. */
  notice(text: string, { isOnCard = false } = {}): void {
    const line = oneLine(text, 1000);
    this.line(line.startsWith('⟲') ? line : `⚑ ${line}`);
    this.warn({ type: 'other', message: line });
    if (!isOnCard) this.audience.notify(line);
  }

  warn(warning: SharedV3Warning): void {
    this.audience.warnings.push(warning);
  }

  /** A call that agy has made itself. Returns its id. */
  providerCall(toolName: string, input: object): string {
    return this.call(toolName, input, { providerExecuted: true, dynamic: true });
  }

  providerResult(
    toolCallId: string,
    toolName: string,
    outcome: { result: NonNullable<JSONValue>; isError?: boolean },
  ): void {
    this.write({ type: 'tool-result', toolCallId, toolName, dynamic: true, ...outcome });
  }

  /** A call for the host to run. Returns its id. */
  hostCall(toolName: string, input: object, id?: string): string {
    this.calledHost = true;
    return this.call(toolName, input, {}, id);
  }

  /** Ends the host's step while agy's turn goes on. The usage comes with the turn's last step, unless `context` is given. */
  pause(context?: number): void {
    this.close({
      finishReason: { unified: this.calledHost || context ? 'tool-calls' : 'stop', raw: undefined },
      // A host's meter skips a step that has no output.
      usage: toUsage(context ? { ...noUsage, context, output: 1 } : noUsage),
    });
  }

  /** Any reason but `stop` or `error` would make a host call again. */
  finish({ outcome, isCut, error, usage, conversationId, account, model, cost }: Partial<TurnEnd> = {}): void {
    if (error) this.fail(error, usage);
    else {
      const providerMetadata = { agy: { conversationId, account, model, costUsd: cost?.usd } satisfies AgyMetadata };
      this.close({
        finishReason: { unified: isCut && !this.audience.inOpenCode ? 'length' : 'stop', raw: outcome },
        usage: toUsage(usage ?? noUsage),
        providerMetadata,
      });
    }
  }

  fail(error: AgyError, usage = noUsage): void {
    this.leave();
    this.write({ type: 'error', error: toHostError(error, this.audience.inOpenCode) });
    this.close({ finishReason: { unified: 'error', raw: error.kind }, usage: toUsage(usage) });
  }

  private call(
    toolName: string,
    input: object,
    flags: { providerExecuted?: true; dynamic?: true },
    id = newCallId(),
  ): string {
    if (this.block?.type === 'text') this.leave();
    this.hasCardBelow = true;
    // OpenCode 1.15 does not store a call that has no input parts.
    this.write({ type: 'tool-input-start', id, toolName, ...flags });
    this.write({ type: 'tool-input-end', id });
    this.write({ type: 'tool-call', toolCallId: id, toolName, input: JSON.stringify(input), ...flags });
    return id;
  }

  private reason(delta: string): void {
    if (!delta) return;
    this.write({ type: 'reasoning-delta', id: this.enter('reasoning'), delta });
    this.midLine = !delta.endsWith('\n');
  }

  private enter(type: 'text' | 'reasoning'): string {
    if (this.block?.type === type) return this.block.id;
    this.leave();
    this.hasCardBelow = false;
    this.block = { type, id: `${type}-${this.blocks++}` };
    this.write({ type: `${type}-start`, id: this.block.id });
    return this.block.id;
  }

  private leave(): void {
    if (this.block) this.write({ type: `${this.block.type}-end`, id: this.block.id });
    this.block = undefined;
  }

  private close(finish: Omit<Extract<LanguageModelV3StreamPart, { type: 'finish' }>, 'type'>): void {
    if (this.finished) return;
    this.leave();
    this.write({ type: 'finish', ...finish });
    this.finished = true;
    this.stream.close();
  }

  private write(part: LanguageModelV3StreamPart): void {
    if (this.finished) return;
    if (!this.hasStarted) this.start();
    this.stream.enqueue(part);
  }

  private start(): void {
    this.hasStarted = true;
    this.stream.enqueue({ type: 'stream-start', warnings: this.audience.warnings });
  }
}
