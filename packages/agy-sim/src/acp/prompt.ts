import { respond } from '../core/commands.ts';
import { describeFailure } from '../core/failure.ts';
import { hear, type Message } from '../core/hear.ts';
import { playLater } from '../core/play.ts';
import { Turn } from '../core/turn.ts';
import { totalTokens } from '../core/usage.ts';
import type { Ending } from '../core/view.ts';
import { scenario } from '../runtime/control.ts';
import { log } from '../runtime/launch.ts';
import { since } from '../runtime/version.ts';
import type { Json, Step, Usage } from '../steps.ts';
import { AcpView } from './acp-view.ts';
import { type AcpSession, findSession, stopWork } from './open-sessions.ts';
import { INTERNAL_ERROR, INVALID_PARAMS, type Reply, RpcError } from './rpc.ts';
import { sendText } from './updates.ts';

type Active = NonNullable<AcpSession['active']>;

export async function prompt(params: Json, reply: Reply): Promise<void> {
  const session = findSession(params);
  const message = readMessage(params.prompt);
  if (session.lost) throw new RpcError(INTERNAL_ERROR, `trajectory not found: ${session.conversation.id}`);
  if (session.active) return steer(session.active, message, reply);

  const turn = new Turn(session, new AcpView(session));
  const active: Active = { turn, reply };
  session.active = active;
  const ending = await respond(turn, message).catch(
    (error: Error): Ending => ({ type: 'rpc-error', code: INTERNAL_ERROR, message: error.message }),
  );
  session.active = undefined;
  conclude(active, ending);
  if (turn.later.length && ending.type !== 'cancelled') await goOnInBackground(session, turn.later);
}

export function cancel(params: Json): void {
  if (!scenario.ignoreCancel) stopWork(findSession(params));
}

/** The first prompt is answered at once, and the rest of the turn belongs to the second. */
function steer(active: Active, message: Message, reply: Reply): void {
  const { turn } = active;
  active.reply.result({ stopReason: 'end_turn', usage: toWire(turn.usage) });
  active.reply = reply;
  turn.usage = undefined;
  turn.steering.push(() => hear(turn, message));
  active.onSteer?.();
}

function conclude({ turn, reply }: Active, ending: Ending): void {
  const usage = toWire(turn.usage);
  if (ending.type === 'rpc-error') reply.error(ending.code, ending.message);
  else if (ending.type === 'replayed') reply.result(ending.response);
  else if (ending.type === 'cancelled') reply.result({ stopReason: 'cancelled', usage });
  else if (ending.type === 'failed') {
    for (const chunk of failureChunks(ending)) sendText(turn.session, 'agent', chunk);
    reply.result({ stopReason: 'end_turn' });
  } else reply.result({ stopReason: ending.type === 'stopped' ? ending.reason : 'end_turn', usage });
}

function failureChunks({ text, split, bare }: Extract<Ending, { type: 'failed' }>): string[] {
  log(`agent executor error: ${text}`);
  const cause = since('1.5.9') ? describeFailure(text).text : 'Agent execution terminated due to error.';
  const whole = bare ? text : `\n⚠ ${cause}\n`;
  const middle = Math.max(2, whole.length >> 1);
  return split ? [whole.slice(0, 1), whole.slice(1, 2), whole.slice(2, middle), whole.slice(middle)] : [whole];
}

async function goOnInBackground(session: AcpSession, steps: Step[]): Promise<void> {
  const turn = new Turn(session, new AcpView(session));
  session.background.add(turn);
  await playLater(turn, steps).catch((error: Error) => log(`background task failed: ${error.message}`));
  session.background.delete(turn);
}

function readMessage(blocks: unknown): Message {
  if (!Array.isArray(blocks) || !blocks.length) throw new RpcError(INVALID_PARAMS, 'prompt must not be empty');
  const texts: string[] = [];
  const images: Message['images'] = [];
  for (const { type, text, mimeType, data, uri, resource } of blocks) {
    if (type === 'text' && typeof text === 'string') texts.push(text);
    else if (type === 'image' && /^image\//.test(mimeType) && /^[\w+/=-]+$/.test(data ?? ''))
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
