import {
  plainText,
  type QuestionRequest,
  type ToolRequest,
  type Turn,
  type TurnEnd,
  type TurnEvent,
} from '@opencode-agy/engine';
import type { Chat } from '../history/chat.ts';
import { cardTool } from '../host.ts';
import { hasTool } from '../read-call/read-call.ts';
import { relayedResult } from '../read-call/read-tools.ts';
import { Gate } from '../rules/gate.ts';
import { Watch } from '../rules/watch.ts';
import type { Runtime } from '../runtime.ts';
import { AnswerText } from '../write-parts/answer-text.ts';
import { Cards } from '../write-parts/cards.ts';
import type { PartWriter } from '../write-parts/part-writer.ts';
import { stepLine } from '../write-parts/progress-lines.ts';
import { isFirstTime, showNotice } from './notices.ts';
import { startTurn, tellerOf } from './start-turn.ts';
import { workdirFor } from './workdir.ts';

/**
 * One agy turn, written out as the host's steps. It outlives a step whenever the host has to do something in between:
 * run a tool, ask a question, or pass on a message that the user sent meanwhile.
 */
export class ChatTurn {
  readonly sessionId?: string;
  private readonly workdir: string;
  private readonly answer: AnswerText;
  private readonly cards: Cards;
  private turn: Turn;
  private watch: Watch;
  private gate: Gate;
  private backlog: TurnEvent[] = [];
  /** The host's calls that agy is waiting for, by id. Each is settled when the host calls again. */
  private readonly awaited = new Map<string, (chat: Chat) => void>();
  /** What the user chose in the host's question dialog. */
  answers?: string[][];
  private steerWanted = false;
  private abandoned?: NodeJS.Timeout;
  /** A message came too late to steer, and gets a turn of its own after this one. */
  private owesTurn = false;

  constructor(
    private readonly runtime: Runtime,
    private chat: Chat,
    private out: PartWriter,
  ) {
    const { call } = chat;
    const { options, host } = runtime;
    this.sessionId = call.sessionId;
    this.workdir = workdirFor(options, call.directory, chat.bindings[0]?.directory);
    this.answer = new AnswerText(call.hostVersion !== undefined);
    this.cards = new Cards({
      toolCards: options.toolCards,
      hostVersion: call.hostVersion ?? 1,
      directory: this.workdir,
      hasCardTool: () => host?.version === 2 && hasTool(this.chat.call, cardTool),
    });
    this.gate = this.openGate();
    this.turn = startTurn(runtime, chat, this.workdir);
    this.watch = new Watch(this.turn);
    runtime.turns.add(this);
  }

  /** Between two of the host's steps. */
  get isParked(): boolean {
    return this.out.finished;
  }

  /** Whether a call is this turn's next step: nothing that it started from has changed, and its calls are answered. */
  isContinuedBy({ call, history }: Chat): boolean {
    const results = call.prompt.findLast((message) => message.role === 'tool')?.content ?? [];
    const answersUs = results.some((part) => part.type === 'tool-result' && this.awaited.has(part.toolCallId));
    if (
      !this.isParked ||
      call.sessionId !== this.sessionId ||
      ((this.awaited.size > 0 || !call.sessionId) && !answersUs)
    )
      return false;
    return this.chat.history.entries.every((entry, place) => entry.hash === history.entries[place]?.hash);
  }

  continueIn(chat: Chat, out: PartWriter): void {
    const hasNewMessage = chat.history.entries.length > this.chat.history.entries.length;
    const isSameSetup = chat.call.planMode === this.chat.call.planMode && chat.call.modelId === this.chat.call.modelId;
    clearTimeout(this.abandoned);
    this.chat = chat;
    this.out = out;
    this.gate = this.openGate();
    this.steerWanted = false;
    if (hasNewMessage && isSameSetup && this.turn.steer) {
      this.turn.steer(
        chat.delivery(
          this.turn.result.account,
          this.workdir,
          tellerOf(() => this.turn),
        ),
      );
    } else this.owesTurn ||= hasNewMessage;
    for (const settle of this.awaited.values()) settle(chat);
    this.awaited.clear();
  }

  /** The user has sent a message. The host passes it on only between steps, so this one ends early. */
  makeRoomForMessage(): void {
    this.steerWanted = this.turn.steer !== undefined;
    this.turn.wake();
  }

  cancel(): void {
    this.owesTurn = false;
    this.runtime.turns.delete(this);
    this.turn.cancel();
  }

  /** Writes what agy has sent since the last time, and ends the step if it is time to. */
  async advance(): Promise<void> {
    const events = this.backlog.length > 0 ? this.backlog.splice(0) : await this.turn.take();
    for (const [place, event] of events.entries()) {
      // A host that has run a tool always calls again. The answer goes in that step, which would else be empty.
      const belongsInNextStep =
        this.out.calledHost && (event.type === 'end' || (event.type === 'text' && !this.cards.anyOpen));
      if (belongsInNextStep && this.runtime.turns.has(this)) {
        this.backlog = events.slice(place);
        return this.park();
      }
      // Awaiting each chunk of text would cost more than writing it.
      const work = this.write(event);
      if (work) await work;
    }
    if (this.awaited.size > 0 || this.steerWanted) this.park();
  }

  private write(event: TurnEvent): Promise<void> | void {
    const { out } = this;
    switch (event.type) {
      case 'text':
        return out.text(this.answer.push(event.text));
      case 'thought':
        return out.thought(plainText(event.text));
      case 'progress':
        return out.line(plainText(event.text));
      case 'notice':
        return event.standing && !isFirstTime(this.runtime, this.sessionId, event.text)
          ? undefined
          : this.notice(event.text);
      case 'step':
        out.line(stepLine(event.step));
        this.cards.show(event.step, out);
        return this.watch.step(this.gate, event.step);
      case 'permission':
        if (this.runtime.host) this.cards.showAsked(event.step, out);
        return this.watch.permission(this.gate, event, this.cards.diff(event.step));
      case 'question':
        return this.ask(event);
      case 'tool':
        return this.relay(event);
      case 'end':
        return this.end(event);
    }
  }

  private relay({ name, input, respond }: ToolRequest): void {
    if (!hasTool(this.chat.call, name))
      return respond({ content: [{ type: 'text', text: `${name} is no longer available.` }], isError: true });
    const id = this.out.hostCall(name, input);
    this.awaited.set(id, ({ call }) => respond(relayedResult(call.prompt, id)));
  }

  private ask({ questions, respond }: QuestionRequest): void {
    const nobodyToAsk = (): void => {
      this.notice(
        `agy had a question, and there is nobody to ask: ${questions.map((question) => question.text).join(' ')}`,
      );
      respond(undefined);
    };
    if (!this.runtime.host || !hasTool(this.chat.call, 'question')) return nobodyToAsk();
    this.answers = undefined;
    const input = questions.map(({ text, options, multiple }) => ({
      question: plainText(text),
      header: 'agy',
      options: options.map((label) => ({ label: plainText(label), description: '' })),
      multiple,
    }));
    this.awaited.set(this.out.hostCall('question', { questions: input }), () =>
      this.answers ? respond(this.answers) : nobodyToAsk(),
    );
  }

  private end(end: TurnEnd): void {
    const error = this.watch.objection ?? end.error;
    if (this.owesTurn && !error) {
      this.owesTurn = false;
      this.turn = startTurn(this.runtime, this.chat, this.workdir);
      this.watch = new Watch(this.turn);
      return;
    }
    this.runtime.turns.delete(this);
    this.cards.suspend(this.out);
    this.chat.noteAnswer(this.answer.tail);
    this.out.finish({ ...end, error });
    this.runtime.events.emit('turn', this.sessionId, end);
  }

  private park(): void {
    this.cards.suspend(this.out);
    this.out.pause();
    // A host says when it will not call again. Any other caller may just never come back.
    if (!this.runtime.host)
      this.abandoned = setTimeout(() => this.cancel(), this.runtime.options.idleTimeoutMs).unref();
  }

  private openGate(): Gate {
    const { call } = this.chat;
    const { hostVersion, directory, worktree, planMode } = call;
    return new Gate({
      ...{ hostVersion, directory, worktree, planMode, workdir: this.workdir },
      permissions: call.kind === 'aside' ? 'deny' : this.runtime.options.permissions,
      asker: this.runtime.host?.asker(call, (name, input) => this.out.hostCall(name, input)),
      notice: (text) => this.notice(text),
    });
  }

  private notice(text: string): void {
    showNotice(this.runtime, this.sessionId, this.out, text);
  }
}
