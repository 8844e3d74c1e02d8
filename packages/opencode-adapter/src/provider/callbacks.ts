// A program's callbacks, in the place of a host's rules and dialogs.
import { type Client, stepLabel } from '@opencode-agy/chat';
import { oneLine } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import type { Answer } from '../host.ts';
import type { AgyCallbacks } from '../public.d.ts';
import { isPlainRead, type StepAsker } from '../rules/judge.ts';
import { needsOf } from '../rules/needs.ts';
import type { Project } from '../rules/paths.ts';

const permissionSchema = z.union([z.boolean(), z.object({ allow: z.boolean(), feedback: z.optional(z.string()) })]);

export function askerFor(
  onPermission: NonNullable<AgyCallbacks['onPermission']>,
  project: Project,
  sessionId?: string,
): StepAsker {
  return {
    judge: async (need) => (isPlainRead(need) ? 'allow' : 'ask'),
    async ask(_, signal, step) {
      const { name: tool, action, input, diff, subagent, directory } = step;
      const needs = needsOf(step, { ...project, workdir: directory }).filter(({ neverAsks }) => !neverAsks);
      const permissions = [...new Set(needs.map(({ permission }) => permission))];
      // A copy, since the step that runs is the one that agy proposed, whatever the program writes to it.
      const facts = structuredClone({ tool, action, input, diff, subagent, directory, permissions, sessionId });
      const title = step.remarks ? oneLine(step.remarks.join(' '), 1000) : stepLabel(step);
      try {
        return toAnswer(await onPermission({ ...facts, title, signal }));
      } catch (error) {
        // The error is the program's own business, and agy does not hear it.
        return denied(`onPermission threw "${oneLine(error instanceof Error ? error.message : String(error), 300)}"`);
      }
    },
  };
}

function toAnswer(given: unknown): Answer {
  const permission = permissionSchema.safeParse(given).data;
  if (permission === undefined) return denied('onPermission gave neither a boolean nor { allow, feedback }');
  const { allow, feedback } = typeof permission === 'boolean' ? { allow: permission, feedback: '' } : permission;
  return allow ? { type: 'allowed' } : denied('onPermission did not allow it', feedback);
}

const denied = (reason: string, feedback?: string): Answer => ({
  type: 'denied',
  wording: {
    reason,
    feedback: `This was denied. ${feedback || 'Go on without it, or say what you need.'}`,
  },
});

export const questionsFor = (onQuestion: NonNullable<AgyCallbacks['onQuestion']>): Client => ({
  async ask(questions) {
    const schema = z.optional(z.array(z.array(z.string())).check(z.length(questions.length)));
    const answers = schema.safeParse(await onQuestion(structuredClone(questions)));
    if (!answers.success) throw new Error('onQuestion must give one list of strings for each question, or undefined');
    return answers.data;
  },
});
