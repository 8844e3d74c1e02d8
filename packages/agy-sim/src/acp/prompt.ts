import { describeFailure } from '../core/failure.ts';
import { Turn } from '../core/turn.ts';
import { totalTokens } from '../core/usage.ts';
import type { Ending } from '../core/view.ts';
import type { Job } from '../core/work.ts';
import { respond } from '../play/commands.ts';
import { hear, type Message } from '../play/hear.ts';
import { playWoken } from '../play/play-turn.ts';
import { lacks, scenario } from '../runtime/control.ts';
import { log } from '../runtime/launch.ts';
import { playPromptFault } from '../runtime/prompt-faults.ts';
import { since } from '../runtime/version.ts';
import type { Json, Usage } from '../script/steps.ts';
import { AcpView } from './acp-view.ts';
import { type AcpSession, findSession, stopWork } from './open-sessions.ts';
import { INTERNAL_ERROR, INVALID_PARAMS, type Reply, RpcError } from './rpc.ts';
import { sendText } from './updates.ts';

type Active = NonNullable<AcpSession['active']>;

export async function prompt(params: Json, reply: Reply): Promise<void> {
  const session = findSession(params);
  const message = readMessage(params.prompt);
  if (session.lost) throw new RpcError(INTERNAL_ERROR, `trajectory not found: ${session.conversation.id}`);
  playPromptFault(session.conversation.id);
  // A client cannot wait for the end of a cancel when it has no prompt open.
  while (session.active?.turn.signal.aborted && !session.active.reply) await session.active.ended;
  if (session.active) steer(session, session.active, message, reply);
  else startTurn(session, (turn) => respond(turn, message), reply);
}

export function wake(session: AcpSession, job: Job): void {
  startTurn(session, (turn) => playWoken(turn, job));
}

export function cancel(params: Json): void {
  if (!scenario.ignoreCancel) stopWork(findSession(params));
}

function startTurn(session: AcpSession, play: (turn: Turn) => Promise<Ending>, reply?: Reply): void {
  const active: Active = { turn: new Turn(session, new AcpView(session)), reply };
  session.active = active;
  active.ended = play(active.turn)
    .catch((error: Error): Ending => ({ type: 'rpc-error', code: INTERNAL_ERROR, message: error.message }))
    .then((ending) => {
      session.active = undefined;
      conclude(active, ending);
    });
}

/** The first prompt is answered at once, and the rest of the turn belongs to the second. */
function steer({ asking, conversation }: AcpSession, active: Active, message: Message, reply: Reply): void {
  const { turn } = active;
  if (turn.signal.aborted || asking) {
    const cause = turn.signal.aborted
      ? 'is being cancelled; wait for it to end'
      : 'is waiting for a permission or question answer; answer it or send session/cancel';
    const text = `Can't add this prompt to session ${conversation.id}: the running prompt ${cause}, then send this prompt again`;
    throw new RpcError(INTERNAL_ERROR, text);
  }
  active.reply?.result({ stopReason: 'end_turn', usage: toWire(turn.usage) });
  active.reply = reply;
  turn.usage = undefined;
  turn.steer(() => hear(turn, message));
}

function conclude({ turn, reply }: Active, ending: Ending): void {
  if (ending.type === 'failed') for (const chunk of failureChunks(ending)) sendText(turn.session, 'agent', chunk);
  if (!reply) return;
  const usage = toWire(turn.usage);
  if (ending.type === 'rpc-error') reply.error(ending.code, ending.message);
  else if (ending.type === 'replayed') reply.result(ending.response);
  else if (ending.type === 'cancelled') reply.result({ stopReason: 'cancelled', usage });
  else if (ending.type === 'failed') reply.result({ stopReason: 'end_turn' });
  else reply.result({ stopReason: ending.type === 'stopped' ? ending.reason : 'end_turn', usage });
}

function failureChunks({ text, split, bare }: Extract<Ending, { type: 'failed' }>): string[] {
  log(`agent executor error: ${text}`);
  const cause = since('1.5.9') ? describeFailure(text).text : 'Agent execution terminated due to error.';
  const whole = bare ? text : `\n⚠ ${cause}\n`;
  const middle = Math.max(2, whole.length >> 1);
  return split ? [whole.slice(0, 1), whole.slice(1, 2), whole.slice(2, middle), whole.slice(middle)] : [whole];
}

function readMessage(blocks: unknown): Message {
  if (!Array.isArray(blocks) || !blocks.length) throw new RpcError(INVALID_PARAMS, 'prompt must not be empty');
  const texts: string[] = [];
  const images: Message['images'] = [];
  for (const { type, text, mimeType, data, uri, resource } of blocks) {
    if (type === 'text' && typeof text === 'string') texts.push(text);
    else if (type === 'image' && !lacks('images') && /^image\//.test(mimeType) && /^[\w+/=-]+$/.test(data ?? ''))
      images.push({ mimeType, data });
    else if (type === 'resource_link' && typeof uri === 'string') texts.push(uri);
    else if (type === 'resource' && typeof resource?.text === 'string') texts.push(resource.text);
    else throw new RpcError(INVALID_PARAMS, `Unsupported content block: ${type}`);
  }
  return { text: texts.join('\n'), images };
}

function toWire(usage: Usage | undefined): object | undefined {
  return (
    usage && {
      inputTokens: usage.input,
      outputTokens: usage.output,
      cachedReadTokens: usage.cached,
      cachedWriteTokens: 0,
      thoughtTokens: usage.thinking,
      totalTokens: totalTokens(usage),
    }
  );
}
