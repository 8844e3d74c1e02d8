import type { Catalog } from '../catalog/catalog.ts';
import type { EngineConfig } from '../config/config.ts';
import type { Conversations } from '../conversations/conversations.ts';
import type { Installation } from '../process/installation.ts';

/** What a transport needs from the rest of the engine. */
export interface TransportContext {
  config: EngineConfig;
  installation: Installation;
  catalog: Catalog;
  conversations: Conversations;
  /** An agy process or a background job has started or ended. */
  onChange(): void;
}
