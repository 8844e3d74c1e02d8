import type { Engine, Turn, TurnRequest } from '@opencode-agy/engine';
import { admitProject } from './admit-project.ts';
import type { ChatMemory } from './memory.ts';
import type { Policy } from './policy.ts';
import type { Author } from './request.ts';

export interface TurnStart extends Omit<TurnRequest, 'lane' | 'automation' | 'skipPermissions' | 'gate'> {
  author: Author;
  policy: Policy;
  /** It is handed over from another chat, and so queues with the automated turns, whoever wrote it. */
  isDelegated?: boolean;
  /** The chat's, which spares its later turns the look at the project's files. */
  memory?: Pick<ChatMemory, 'admittedTo'>;
}

/** Every turn starts here, so that no caller can forget the lane, or the guards on automation and on a project's hooks. */
export function startTurn(engine: Engine, { author, policy, isDelegated, memory = {}, ...request }: TurnStart): Turn {
  const { directory, tools } = request;
  const gate = async (signal: AbortSignal): Promise<void> => {
    await admitProject(engine.config.stateDir, directory, policy, signal);
    memory.admittedTo = directory;
  };
  const isAutomated = author === 'agent';
  return engine.start({
    ...request,
    lane: isAutomated || isDelegated ? 'automated' : 'interactive',
    automation: isAutomated ? 'A prompt that another agent writes' : undefined,
    skipPermissions: policy.allowsAll,
    // The lean agent works in a folder of ours.
    gate: tools?.lean || memory.admittedTo === directory ? undefined : gate,
  });
}
