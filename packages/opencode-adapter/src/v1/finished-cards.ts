import type { Hooks, PluginInput } from '@opencode-ai/plugin';
import { callIdPrefix, permissionTool } from '../host.ts';
import { asHostCall } from './for-others.ts';
import { deletePart, type ToolPart, writePart } from './messages.ts';

type Event = Parameters<NonNullable<Hooks['event']>>[0]['event'];

/**
 * Stores each card as a call that the host ran, which other providers can read even when the plugin is gone. It waits
 * for the end of the turn, because until then the host would answer such a call with one more step.
 */
export class FinishedCards {
  private readonly cards = new Map<string, ToolPart>();
  /** Settles when all that is due has been stored. */
  stored: Promise<unknown> = Promise.resolve();

  constructor(private readonly client: PluginInput['client']) {}

  onEvent(event: Event): void {
    if (event.type === 'message.part.updated') {
      const { part } = event.properties;
      if (part.type === 'tool' && part.metadata?.providerExecuted && part.callID.startsWith(callIdPrefix))
        this.cards.set(part.id, part);
      // The call that raised a permission prompt says nothing once that is answered.
      if (part.type === 'tool' && part.tool === permissionTool && 'time' in part.state && 'end' in part.state.time)
        this.stored = Promise.allSettled([this.stored, deletePart(this.client, part)]);
    }
    if (event.type !== 'session.idle') return;
    const due = [...this.cards.values()].filter(({ sessionID }) => sessionID === event.properties.sessionID);
    for (const { id } of due) this.cards.delete(id);
    this.stored = Promise.allSettled([this.stored, ...due.map((part) => writePart(this.client, asHostCall(part)))]);
  }
}
