import type { Engine, Turn, TurnRequest } from '@opencode-agy/engine';
import { admitProject } from './admit-project.ts';
import type { Policy } from './policy.ts';
import type { Author } from './request.ts';

export interface TurnStart extends Omit<TurnRequest, 'lane' | 'automation' | 'skipPermissions' | 'gate'> {
  author: Author;
  policy: Policy;
  /** It is handed over from another chat, and so queues with the automated turns, whoever wrote it. */
  isDelegated?: boolean;
}

/** Every turn starts here, so that no caller can forget the lane, or the guards on automation and on a project's hooks. */
export function startTurn(engine: Engine, { author, policy, isDelegated, ...request }: TurnStart): Turn {
  const { directory, tools } = request;
  const isAutomated = author === 'agent';
  return engine.start({
    ...request,
    lane: isAutomated || isDelegated ? 'automated' : 'interactive',
    automation: isAutomated ? 'A prompt that another agent writes' : undefined,
    skipPermissions: policy.allowsAll,
    // agy reads a project's hooks again at each prompt. The lean agent works in a folder of ours.
    gate: tools?.lean ? undefined : (signal) => admitProject(engine.config, directory, policy, signal),
  });
}
