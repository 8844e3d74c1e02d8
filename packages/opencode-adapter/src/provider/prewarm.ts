import { workdirFor } from '@opencode-agy/chat';
import { route } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';

/** Makes agy and one spare conversation ready for `modelId`. */
export async function prewarm(
  { chats: { engine }, options, host, problem, connectedKey }: Adapter,
  modelId: string,
): Promise<void> {
  if (problem) throw problem;
  const directory = workdirFor(options, host?.directory ?? options.directory ?? process.cwd());
  const tools = options.tools === 'agy' ? undefined : { list: [], lean: options.tools === 'opencode' };
  const setup = { directory, tools, mode: 'default', skipPermissions: options.permissions === 'allow' } as const;
  await engine.prewarm(route(options, modelId), setup, connectedKey);
}
