// The option `agent`. Over ACP agy looks for it only where the process runs, and runs its default one without a word.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import { saysDefaultAgent } from '../relay/lean-agent.ts';

/** The project, if the agent is its own. Then it needs a process that runs there. */
export const agentProject = (agent: string | undefined, directory: string): string | undefined =>
  agent && existsSync(join(directory, '.agents', 'agents', agent)) ? directory : undefined;

/** The user may count on the agent's short list of tools, so nothing is sent to another. */
export function checkAgent(agent: string, agyLog: string): void {
  if (!saysDefaultAgent(orUndefined(() => readFileSync(agyLog, 'utf8')) ?? '', agent)) return;
  throw new AgyError({
    kind: 'bad-input',
    what: `agy could not load the agent "${agent}", so nothing was sent`,
    fix: `Check ${agent}/agent.md under .agents/agents or ~/.gemini/config/agents, or change the option "agent".`,
  });
}
