import { toolsOn, unallowedFiles, workdirFor } from '@opencode-agy/chat';
import { guestOf, route } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';

/** Makes agy and one spare conversation ready for `modelId`. */
export async function prewarm(
  { chats: { engine }, options, host, problem, connectedKey }: Adapter,
  modelId: string,
): Promise<void> {
  if (problem) throw problem;
  const directory = workdirFor(options, host?.directory ?? options.directory ?? process.cwd());
  const to = route(options, modelId);
  const whose = toolsOn(options, to.account);
  const tools = whose === 'agy' ? undefined : { list: [], lean: whose === 'opencode' };
  await guestOf(options)?.connect();
  // The first message has the project's own hooks and servers judged.
  if (!tools?.lean && unallowedFiles(options, directory).length > 0) return;
  const setup = { directory, tools, mode: 'default', skipPermissions: options.permissions === 'allow' } as const;
  await engine.prewarm(to, setup, connectedKey);
}
