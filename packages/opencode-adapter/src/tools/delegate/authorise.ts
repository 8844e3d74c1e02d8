import type { Options } from '@opencode-agy/chat';
import { AgyError } from '@opencode-agy/engine';
import type { Answer } from '../../host.ts';
import { outsideNeeds, type Place } from '../../rules/paths.ts';
import { type ToolContext, yoloPermission } from '../plugin-tool.ts';

/** Working in a folder outside the project needs the same permission as looking into it. */
export async function authoriseFolder(folder: string, project: Place, { asker, signal }: ToolContext): Promise<void> {
  const what = `working in ${folder}, outside the project`;
  const needs = outsideNeeds([folder], project);
  const effects = await Promise.all(needs.map((need) => asker.judge(need)));
  if (effects.includes('deny')) requireAllowed({ type: 'denied' }, what);
  if (needs[0] && !needs[0].neverAsks) requireAllowed(await asker.ask(needs[0], signal), what);
}

/** A model must not be able to grant itself everything, so no rule and no earlier answer stands in for the user. */
export async function authoriseYolo(
  options: Options,
  planMode: boolean,
  { asker, signal }: ToolContext,
): Promise<void> {
  const bar = planMode
    ? 'plan mode is read-only'
    : options.permissions === 'deny' && 'the option "permissions" is "deny"';
  if (bar) throw new AgyError({ kind: 'forbidden', what: `agy was not started with yolo, because ${bar}` });
  const need = { permission: yoloPermission, patterns: ['*'], always: [], alwaysAsks: true };
  requireAllowed(await asker.ask(need, signal), 'yolo');
}

function requireAllowed(answer: Answer, what: string): void {
  if (answer.type === 'allowed') return;
  const why =
    answer.type === 'denied'
      ? `an OpenCode permission rule forbids ${what}.`
      : `the user rejected ${what}.${answer.feedback ? ` They said: ${answer.feedback}` : ''}`;
  throw new AgyError({ kind: 'forbidden', message: `agy was not started, because ${why}` });
}
