import { AgyError } from '../errors/agy-error.ts';
import type { Content } from '../events/events.ts';
import { afterCut, afterDenial } from '../events/follow-ups.ts';
import { compactCommand, leadingCommand } from '../events/literal-slash.ts';
import type { Reply } from '../transport/transport.ts';
import type { Delivery } from './delivery.ts';
import type { Message, Messages } from './messages.ts';
import type { TurnReader } from './reader.ts';

const maxFollowUps = 3;

/**
 * Sends the message, and then what it takes to keep agy going, until the turn is really over. There are no `messages`
 * when agy speaks unprompted.
 */
export async function converse(reader: TurnReader, first: Message, messages?: Messages): Promise<'done' | 'cancelled'> {
  const { turn, conversation, spec } = reader;
  const followUps = new FollowUps(reader);
  /** Steering that the open prompt cannot take, and that makes the next. */
  const late: Message[] = [];
  const steer = (delivery: Delivery): void => {
    const message = messages?.compose(delivery, { isNew: false, callsToGo: reader.isModelIdle ? 1 : 2 });
    const mustWait = reader.isMidMessage || message?.rest || late.length > 0;
    if (message && (mustWait || !conversation.steer?.(message.content, message.onHeard))) late.push(message);
    reader.noteSteering();
  };
  turn.steer = messages && conversation.steer && steer;
  try {
    for (let message: Message | undefined = first; message; ) {
      const { stop } = await reader.read(message, messages);
      if (stop === 'taken-over') return 'done';
      if (turn.signal.aborted || (stop === 'cancelled' && !reader.hasCancelled)) return 'cancelled';
      if (stop === 'done' && !reader.denial) messages?.noteAllRead();
      const content = late.length === 0 ? await followUps.next(stop) : undefined;
      if (content || late.length > 0) await conversation.hook?.prepare();
      if (turn.signal.aborted) return 'cancelled';
      if (content) messages?.noteFollowUp();
      message = joined(content, late.splice(0, late.some(({ rest }) => rest) ? 1 : late.length));
    }
    if (messages && !spec.command) concludeSilence(reader, first);
    reader.leaveJobsRunning();
    return 'done';
  } catch (error) {
    if (AgyError.is(error) && !error.needsRestart) reader.leaveJobsRunning();
    throw error;
  } finally {
    turn.steer = undefined;
    reader.close();
  }
}

function joined(followUp: Content[] | undefined, messages: Message[]): Message | undefined {
  if (!followUp && messages.length === 0) return undefined;
  return {
    content: [...(followUp ?? []), ...messages.flatMap(({ content }) => content)],
    rest: messages.at(-1)?.rest,
    onHeard: () => {
      for (const message of messages) message.onHeard();
    },
  };
}

/** What we say on our own account when a prompt has ended and the task has not. */
class FollowUps {
  private cuts = 0;
  private denials = 0;
  private retries = 0;

  constructor(private readonly reader: TurnReader) {}

  async next(stop: Reply['stop']): Promise<Content[] | undefined> {
    const { turn, spec, retry, denial } = this.reader;
    if (retry && this.retries++ < maxFollowUps) return retry;
    if (stop === 'cut' && this.cuts++ < maxFollowUps) return afterCut;
    if (denial?.feedback && this.denials++ < maxFollowUps) return afterDenial(denial.feedback);
    const results = await spec.relay?.calls?.undelivered();
    if (results) return results;
    const objection = stop === 'done' && !denial && turn.review?.();
    if (objection) return [{ type: 'text', text: objection }];
    if (stop === 'cut') {
      turn.result.isCut = true;
      turn.emit({ type: 'notice', text: "agy's answer is still cut at the output limit. Ask it to go on." });
    } else if (denial?.feedback)
      turn.emit({ type: 'notice', text: 'agy was denied four times, so the turn ends here.' });
    return undefined;
  }
}

function concludeSilence({ turn, hasSpoken, hasActed, denial }: TurnReader, { content, rest }: Message): void {
  if (hasSpoken || denial || turn.result.isCut) return;
  // agy says nothing to this command, and a message with no answer would be sent again.
  if (leadingCommand(rest?.at(-1) ?? content) === compactCommand)
    return turn.emit({ type: 'text', text: 'agy has compacted its own copy of the chat.' });
  if (!hasActed)
    throw new AgyError({
      kind: 'failed',
      what: 'agy ended the turn with no answer and no error',
      fix: 'Ask it to go on.',
    });
  turn.emit({ type: 'notice', text: 'agy ended the turn after its last step, without an answer.' });
}
