import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';

export const leanAgent = 'host-tools';

const definition = `---
name: ${leanAgent}
description: Works only with the tools of its host.
mainAgent: true
subagent: false
tools: []
inheritMcp: false
inheritCustomizations: false
excludeDefaultComponents: true
---
Follow the instructions below, and use only the tools that you are given.
`;

/** What agy leaves to an agent that has no tools. */
const leftoverTools = ['manage_task', 'list_resources', 'read_resource', 'call_mcp_tool'];

/** A model can also make up the name of an MCP tool, which says nothing about its agent. */
export const fitsLeanAgent = (tool: string): boolean => leftoverTools.includes(tool) || tool.startsWith('mcp_');

/**
 * The folder that the lean agent runs in. It holds the agent's file and nothing else, so that an agy that falls back
 * to its own tools is not in the project.
 */
export function leanFolder(stateDir: string): string {
  const folder = join(stateDir, 'lean');
  const agentFolder = join(folder, '.agents', 'agents', leanAgent);
  mkdirSync(agentFolder, { recursive: true, mode: 0o700 });
  if (orUndefined(() => readFileSync(join(agentFolder, 'agent.md'), 'utf8')) !== definition) {
    writeFileSync(join(agentFolder, 'agent.md'), definition, { mode: 0o600 });
  }
  return folder;
}

/** A path for agy's own log, which alone tells that an agent did not load. */
export function newAgyLog(stateDir: string): string {
  mkdirSync(join(stateDir, 'logs'), { recursive: true, mode: 0o700 });
  return join(stateDir, 'logs', `agy-${randomUUID()}.log`);
}

export const saysDefaultAgent = (log: string, agent = leanAgent): boolean =>
  log.includes(`"${agent}" not found, falling back`);

export const defaultAgentError = (evidence: string): AgyError =>
  new AgyError({
    kind: 'forbidden',
    what: `Stopped: agy is running its default agent, with its own tools, in place of the lean one (${evidence})`,
    fix: 'Run `agy update`, or set the option "tools" to "both".',
  });
