// What each host needs to draw one of agy's steps as it draws its own tool of that kind.
import type { JSONValue } from '@ai-sdk/provider';
import { shortPath } from '@opencode-agy/chat';
import { oneLine, plainText, type Step } from '@opencode-agy/engine';
import { isGlob } from '../rules/needs.ts';

export interface Card {
  toolName: string;
  input: Record<string, JSONValue>;
}

const longestOutput = 16_000;
const longestDiff = 60_000;

export function cardOf(step: Step, hostVersion: 1 | 2, directory: string): Card {
  const { action } = step;
  const file = (path: string): Card['input'] => ({
    [hostVersion === 1 ? 'filePath' : 'path']: oneLine(shortPath(path, directory), 500),
  });
  switch (action.kind) {
    case 'command': {
      const command = cut(action.command, 4000);
      return hostVersion === 1
        ? { toolName: 'bash', input: { command, description: '' } }
        : { toolName: 'shell', input: { command } };
    }
    case 'edit':
      return { toolName: 'edit', input: { ...file(action.path), oldString: '', newString: '' } };
    case 'read':
      return { toolName: 'read', input: file(action.path) };
    case 'search':
      return { toolName: isGlob(step) ? 'glob' : 'grep', input: { pattern: oneLine(action.pattern) } };
    case 'fetch':
      return { toolName: 'webfetch', input: { url: oneLine(action.url, 500) } };
    default: {
      const shown = Object.entries(step.input).filter(([key]) => key !== 'toolSummary');
      const input = shown.map(([key, value]) => [
        oneLine(key, 40),
        oneLine(typeof value === 'string' ? value : JSON.stringify(value), 500),
      ]);
      // The prefix keeps it from being taken for a tool of the host's.
      return { toolName: `agy_${step.name.replace(/\W/g, '_').slice(0, 60)}`, input: Object.fromEntries(input) };
    }
  }
}

export function resultOf(
  step: Step,
  hostVersion: 1 | 2,
  diff?: string,
): { result: NonNullable<JSONValue>; isError?: boolean } {
  const text = cut(step.output ?? '', longestOutput).trimEnd();
  if (step.status === 'running') return { result: 'Still running. It is shown again when it ends.', isError: true };
  if (step.status === 'unfinished') return { result: 'Unfinished: agy never said how this step ended.', isError: true };
  if (step.status === 'failed')
    return { result: text || (step.judged ? 'Denied, or failed.' : 'Failed.'), isError: true };
  const output = step.exitCode === undefined ? text : `${text}\n[exit ${step.exitCode}]`.trimStart();
  if (hostVersion === 2) return { result: output || diff || 'done' };
  return {
    result: {
      title: '',
      output: output || diff || 'done',
      metadata: diff ? { diff } : { output, exit: step.exitCode ?? null },
    },
  };
}

/** A diff that is cut no longer parses, so one that is too long is replaced by a note. */
export function shownDiff(diff: string, path: string): string {
  if (diff && diff.length <= longestDiff) return diff;
  return `--- ${oneLine(path, 500)}\n+++ ${oneLine(path, 500)}\n@@ -0,0 +1,1 @@\n+[this change is too large to show]\n`;
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return plainText(text);
  return plainText(
    `${text.slice(0, limit / 2)}\n[… ${text.length - limit} characters cut …]\n${text.slice(-limit / 2)}`,
  );
}
