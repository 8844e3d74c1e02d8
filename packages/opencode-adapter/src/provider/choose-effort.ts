import type { SharedV3Warning } from '@ai-sdk/provider';
import type { ChatRequest } from '@opencode-agy/chat';
import { efforts, familyOf, groupFamilies, resolveAccount } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import type { Call } from '../read-call/read-call.ts';

/** The AI SDK's levels, lowest first. agy's are the four in the middle. */
const levels = ['none', 'minimal', ...efforts, 'max'];

/** The model for a program's call. A program sees no picker, so it is warned of any effort that it did not ask for. */
export async function chooseEffort(
  adapter: Adapter,
  call: Call,
  warn: (warning: SharedV3Warning) => void,
): Promise<Pick<ChatRequest, 'model' | 'onModel'>> {
  const { modelId: model, reasoning } = call;
  const differs = (details: string): void => warn({ type: 'compatibility', feature: 'reasoning', details });
  if (reasoning === undefined) {
    const onModel = (id: string): void => {
      if (id !== familyOf(id) && model.split('/').at(-1) === familyOf(id))
        differs(`No effort was given, so ${id} runs. Put the effort in the model's id to choose it.`);
    };
    return { model, onModel };
  }
  if (model !== familyOf(model)) {
    if (!model.endsWith(`-${reasoning}`)) differs(`"${reasoning}" is ignored, since ${model} names its effort.`);
    return { model };
  }
  const effort = nearest(reasoning, await offeredEfforts(adapter, call));
  if (!effort) warn({ type: 'unsupported', feature: 'reasoning', details: `"${model}" has no such effort to choose.` });
  else if (effort !== reasoning) differs(`${model} has no effort "${reasoning}", so it runs at "${effort}".`);
  return { model: effort ? `${model}-${effort}` : model };
}

/** Of two that are as near, the lower, which costs less. */
function nearest(wanted: string, offered: string[]): string | undefined {
  const distance = (effort: string): number => Math.abs(levels.indexOf(effort) - levels.indexOf(wanted));
  return levels.includes(wanted) ? offered.toSorted((a, b) => distance(a) - distance(b))[0] : undefined;
}

async function offeredEfforts({ chats, options, connectedKey }: Adapter, call: Call): Promise<string[]> {
  const { account, model } = chats.routeFor(call.modelId, call.sessionId ? chats.bindings.read(call.sessionId) : []);
  if (model === undefined) return [];
  const listed = await chats.engine.catalog.models(resolveAccount(options, account, connectedKey)).catch(() => []);
  const family = groupFamilies(listed).find(({ id }) => id === model);
  // For a model that is not listed, the turn itself finds out what is wrong, and says so.
  return family ? Object.keys(family.efforts) : efforts;
}
