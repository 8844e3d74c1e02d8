// What each host needs to draw one of agy's steps as it draws its own tool of that kind.
import type { JSONObject, JSONValue } from '@ai-sdk/provider';
import { type ChatStep, shortPath, visibleText } from '@opencode-agy/chat';
import { type Denial, oneLine, plainText, type Step } from '@opencode-agy/engine';
import { stillRunning } from '../host.ts';
import { isGlob } from '../rules/needs.ts';

export interface Card {
  toolName: string;
  input: Record<string, JSONValue>;
}

export interface CardResult {
  /** What the card shows, and what a model reads in the chat's history. */
  text: string;
  isError?: boolean;
  /** What else the host draws the card from. */
  metadata?: JSONObject;
}

const longestOutput = 16_000;

/**
 * Should OpenCode 2 ever hand a card to its own tool, as it could while the plugin reloads, that changes nothing: it
 * refuses a timeout or a limit that is no number and an `edit` that names no change, and it has no tool `task`.
 * Its `websearch` would run any query that its card can show, so a web search gets a plain card.
 */
export function cardOf(step: Step, hostVersion: 1 | 2, directory: string): Card {
  const { action } = step;
  const file = (path: string): Card['input'] => ({
    [hostVersion === 1 ? 'filePath' : 'path']: oneLine(shortPath(path, directory), 500),
  });
  const refused = (key: 'limit' | 'timeout'): Card['input'] => (hostVersion === 2 ? { [key]: 'none' } : {});
  switch (action.kind) {
    case 'command': {
      const command = cut(visibleText(action.command), 4000);
      return { toolName: hostVersion === 1 ? 'bash' : 'shell', input: { command, ...refused('timeout') } };
    }
    case 'edit':
      return { toolName: 'edit', input: file(action.path) };
    case 'read':
      return { toolName: 'read', input: { ...file(action.path), ...refused('limit') } };
    case 'search':
      return {
        toolName: isGlob(step) ? 'glob' : 'grep',
        input: { pattern: oneLine(action.pattern), ...refused('limit') },
      };
    case 'fetch':
      return { toolName: 'webfetch', input: { url: oneLine(action.url, 500), ...refused('timeout') } };
    case 'web-search':
      return hostVersion === 1
        ? { toolName: 'websearch', input: { query: oneLine(action.query, 500) } }
        : plainCard(step);
    case 'subagent': {
      const task = { description: oneLine(action.role), prompt: cut(action.prompt, 4000) };
      const type = hostVersion === 1 ? 'subagent_type' : 'agent';
      return { toolName: 'task', input: { ...task, [type]: oneLine(action.type, 40) } };
    }
    default:
      return plainCard(step);
  }
}

function plainCard({ name, input }: Step): Card {
  const shown = Object.entries(input)
    .filter(([key]) => key !== 'toolSummary')
    .map(([key, value]) => [oneLine(key, 40), oneLine(typeof value === 'string' ? value : JSON.stringify(value), 500)]);
  // The prefix keeps it from being taken for a tool of the host's.
  return { toolName: `agy_${name.replace(/\W/g, '_').slice(0, 60)}`, input: Object.fromEntries(shown) };
}

export function resultOf(step: ChatStep, hostVersion: 1 | 2, directory: string): CardResult {
  // A server that runs on has done what it was started for.
  const isServer = step.action.kind === 'command' && step.action.isDaemon;
  if (step.status === 'running')
    return { text: stillRunning, ...(isServer ? { metadata: { output: stillRunning } } : { isError: true }) };
  const signed = (text: string): string => (step.subagent ? `[subagent: ${oneLine(step.subagent)}]\n${text}` : text);
  const output = cut(step.output ?? '', longestOutput).trimEnd();
  if (step.denial) return { text: signed(denialText(step.denial)), isError: true };
  if (step.status === 'unfinished')
    return { text: signed('Unfinished: agy never said how this step ended.'), isError: true };
  if (step.status === 'failed') return { text: signed(output || 'Failed. agy gave no reason.'), isError: true };
  if (step.action.kind === 'edit' && step.diff) {
    const file = shortPath(step.action.path, directory);
    const metadata = hostVersion === 1 ? { diff: step.diff } : { files: [changedFile(file, step.diff)] };
    return { text: signed(step.diff), metadata };
  }
  const text = signed(step.exitCode ? `${output}\n[exit ${step.exitCode}]`.trimStart() : output);
  const shown = text || (step.action.kind === 'command' ? '(no output)' : 'done');
  return { text: shown, metadata: hostVersion === 1 ? { output: shown, exit: step.exitCode ?? null } : {} };
}

/** As the result of a call that the provider has run itself. OpenCode 2 keeps only the text of one. */
export function asProviderResult(
  { text, isError, metadata }: CardResult,
  hostVersion: 1 | 2,
): { result: NonNullable<JSONValue>; isError?: boolean } {
  if (isError) return { result: text, isError };
  return { result: hostVersion === 2 ? text : { title: '', output: text, metadata } };
}

function denialText({ by, reason, feedback }: Denial): string {
  if (by === 'rule') return `Denied by a rule: ${oneLine(reason, 500)}.`;
  return feedback ? `Rejected, with feedback. ${cut(feedback, 4000)}` : 'Rejected by the user.';
}

function changedFile(file: string, patch: string): JSONValue {
  const count = (sign: string): number => patch.slice(patch.indexOf('\n@@')).split(`\n${sign}`).length - 1;
  return { file, status: 'modified', patch, additions: count('+'), deletions: count('-') };
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return plainText(text);
  return plainText(
    `${text.slice(0, limit / 2)}\n[… ${text.length - limit} characters cut …]\n${text.slice(-limit / 2)}`,
  );
}
