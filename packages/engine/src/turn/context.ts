import type { Account } from '../accounts/account.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { EngineConfig } from '../config/config.ts';
import type { Conversations } from '../conversations/conversations.ts';
import type { Prices } from '../cost/prices.ts';
import type { Limiter } from '../limiter/limiter.ts';
import type { Installation } from '../process/installation.ts';
import type { Setup, Transport } from '../transport/transport.ts';
import type { Turn } from './turn.ts';

/** What a turn needs from the rest of the engine. */
export interface TurnContext {
  config: EngineConfig;
  conversations: Conversations;
  catalog: Pick<Catalog, 'noteContextSize'>;
  installation: Pick<Installation, 'version'>;
  prices: Prices;
  limiter(account: string): Limiter;
  transportFor(spec: Setup & { account: Account }): Promise<Transport>;
  /** The turns that have not ended. */
  turns: Set<Turn>;
}
