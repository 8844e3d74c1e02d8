import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Action, Step } from '@opencode-agy/engine';
import { afterAll } from 'vitest';
import type { Answer, Asker, Effect, Need } from '../src/host.ts';
import type { Rules } from '../src/rules/judge.ts';
import { createPolicy } from '../src/rules/policy.ts';
import { judgeByRules } from '../src/v1/rules.ts';

export const root = realpathSync(mkdtempSync(join(tmpdir(), 'policy-')));
export const project = join(root, 'project');
mkdirSync(join(project, 'secret'), { recursive: true });
symlinkSync(root, join(project, 'up'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const run = (command: string): Action => ({ kind: 'command', command });
export const read = (path: string): Action => ({ kind: 'read', path: resolve(project, path) });
export const write = (path: string): Action => ({ kind: 'edit', path: resolve(project, path), newText: 'x' });

export const stepOf = (action: Action, name = 'a_tool'): Step => ({
  ...{ id: '1', name, action, input: {} },
  ...{ status: 'running', judged: false, directory: project },
});

/** A policy over rules in the form of OpenCode's config. What they do not mention is allowed, as in the hosts. */
export function openPolicy(
  permission: Record<string, Effect | Record<string, Effect>>,
  settings: Partial<Rules> = {},
  answer: Answer = { type: 'rejected' },
) {
  const rules = Object.entries({ '*': 'allow' as const, ...permission }).flatMap(([permission, given]) =>
    Object.entries(typeof given === 'string' ? { '*': given } : given).map(([pattern, action]) => ({
      ...{ permission, pattern, action },
    })),
  );
  const prompts: Need[] = [];
  const asker: Asker = {
    judge: async (need) => judgeByRules(rules, need),
    async ask(need) {
      const effect = judgeByRules(rules, need);
      if (effect === 'deny') return { type: 'denied' };
      if (effect === 'allow' && !need.alwaysAsks) return { type: 'allowed' };
      prompts.push(need);
      return answer;
    },
  };
  const policy = createPolicy({
    ...{ hostVersion: 1, directory: project, worktree: project, permissions: 'opencode', planMode: false, asker },
    ...settings,
  });
  const decide = (action: Action, name?: string) => policy.decide(stepOf(action, name), new AbortController().signal);
  async function outcome(action: Action, name?: string): Promise<Effect> {
    const before = prompts.length;
    const { allow } = await decide(action, name);
    if (prompts.length > before) return 'ask';
    return allow ? 'allow' : 'deny';
  }
  return { policy, prompts, decide, outcome };
}
