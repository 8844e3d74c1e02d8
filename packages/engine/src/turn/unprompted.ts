import type { Account } from '../accounts/account.ts';
import type { Lane } from '../config/limits.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { TurnEvent } from '../events/events.ts';
import { withoutKeys } from '../text/secrets.ts';
import type { Conversation, News } from '../transport/transport.ts';
import type { TurnContext } from './context.ts';
import { converse } from './converse.ts';
import { openTurn } from './open-turn.ts';
import { TurnReader } from './reader.ts';
import type { Aside } from './request.ts';
import type { Turn } from './turn.ts';

/** What is kept of a conversation's last turn. */
interface LastTurn {
  account: Account;
  directory: string;
  lane: Lane;
  onAside?: (aside: Aside) => void;
}

/** Passes on what agy says between turns. When it speaks or acts, that is a turn of its own. */
export function newsHandler(context: TurnContext, last: LastTurn): (news: News) => void {
  return (news) => {
    if (news.type !== 'unprompted') return last.onAside?.(withoutKeys(news));
    const { account, lane, onAside } = last;
    const { id, model } = news.conversation;
    const turn = openTurn(context, { lane, route: { account: account.name, reason: 'unprompted' } });
    Object.assign(turn.result, { conversationId: id, model: model?.id });
    turn.sentTo.add(id);
    void follow(context, last, turn, news.conversation);
    if (onAside) onAside({ type: 'unprompted', turn });
    else turn.listen(refuse);
  };
}

/** agy has not waited for a lock or the limiter, so neither does this. */
async function follow(context: TurnContext, last: LastTurn, turn: Turn, conversation: Conversation): Promise<void> {
  const spec = { account: last.account, directory: last.directory, mode: 'default' } as const;
  const reader = new TurnReader(context, spec, turn, conversation);
  const ending = await converse(reader, { content: [], onHeard: () => {} }).catch(AgyError.from);
  if (AgyError.is(ending) && ending.needsRestart) conversation.abandon();
  turn.end(ending);
  conversation.finish();
}

function refuse(event: TurnEvent): void {
  if (event.type === 'permission') event.respond({ allow: false, by: 'rule', reason: 'there was nobody to ask' });
  if (event.type === 'question') event.respond(undefined);
}
