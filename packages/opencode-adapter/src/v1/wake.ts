import type { PluginInput } from '@opencode-ai/plugin';
import { providerId, wakeText } from '../host.ts';
import { storedMessages } from './messages.ts';

/** Starts an answer with a message that the screen does not show. */
export async function wake(client: PluginInput['client'], id: string): Promise<boolean> {
  const [session, statuses, messages] = await Promise.all([
    client.session.get({ path: { id } }),
    client.session.status(),
    storedMessages(client, id),
  ]);
  const asked = messages.findLast(({ info }) => info.role === 'user')?.info;
  const isBusy = (statuses.data?.[id]?.type ?? 'idle') !== 'idle';
  // A new message would make an undo final.
  if (isBusy || session.data?.revert || asked?.role !== 'user' || asked.model.providerID !== providerId) return false;
  const { agent, model } = asked;
  const parts = [{ type: 'text' as const, text: wakeText, synthetic: true }];
  const body = { agent, model, variant: Reflect.get(model, 'variant'), parts };
  await client.session.promptAsync({ path: { id }, body, throwOnError: true });
  return true;
}
