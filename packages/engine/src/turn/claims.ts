import type { Slot } from '../limiter/limiter.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import { checkBudget } from '../usage/budget.ts';
import type { TurnContext } from './context.ts';
import type { TurnRequest } from './request.ts';
import type { Turn } from './turn.ts';

type Result = Parameters<Slot['release']>[0];

/** The locks and the limiter's slot that a turn keeps through all its attempts. */
export class Claims {
  private readonly unlocks = new Map<string, () => void>();
  private slot?: Slot;

  constructor(
    private readonly context: TurnContext,
    private readonly turn: Turn,
    private readonly request: Pick<TurnRequest, 'lane' | 'queueTimeoutMs'>,
  ) {}

  async lock(id: string): Promise<void> {
    if (this.unlocks.has(id)) return;
    const onWait = (): void => this.report('Waiting: another turn is using this conversation.');
    this.unlocks.set(id, await this.context.conversations.lock(id, { signal: this.turn.signal, onWait }));
  }

  async takeSlot({ account, model }: ConversationSpec): Promise<void> {
    if (this.slot) return;
    await checkBudget(this.context, account.name);
    const { lane, queueTimeoutMs } = this.request;
    const slot = await this.context.limiter(account.name).admit({
      lane,
      model,
      quotaPerModel: account.auth === 'api-key',
      queueTimeoutMs,
      signal: this.turn.signal,
      onWait: (reason) => this.report(reason),
    });
    this.slot = slot;
    // The slot is free while the model is idle, so that a child turn never queues behind its parent.
    this.turn.watchWaiting((isWaiting) => (isWaiting ? this.slot?.pause() : this.slot?.resume()));
    // The turns that were ahead in the queue may have spent it.
    await checkBudget(this.context, account.name);
  }

  releaseSlot(result: Result): void {
    this.slot?.release(result);
    this.slot = undefined;
  }

  release(result: Result): void {
    this.releaseSlot(result);
    for (const unlock of this.unlocks.values()) unlock();
  }

  private report(wait: string): void {
    this.turn.emit({ type: 'progress', text: `… ${wait}` });
  }
}
