import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import type { ChecklistItem, Step, TurnEvent } from '../events/events.ts';
import { text } from '../text/lenient.ts';
import { oneLine, plainText } from '../text/plain-text.ts';
import { readNewArtifact } from '../transcript/artifacts.ts';

type DocumentEvent = Extract<TurnEvent, { type: 'artifact' | 'checklist' }>;

const stepsSchema = z.array(z.object({ title: z.string(), status: text }));
const hiddenSchema = z.object({ UserFacing: z.literal(false) });

/** By agy's word for it in `update_steps`, or its mark in `task.md`. */
const statuses = new Map<string, ChecklistItem['status']>([
  ...['in_progress', '/'].map((word) => [word, 'in_progress'] as const),
  ...['done', 'completed', 'x'].map((word) => [word, 'completed'] as const),
  ...['cancelled', 'canceled', 'skipped', 'failed', '-'].map((word) => [word, 'cancelled'] as const),
]);

/** The plan or the checklist that a step has written, if it has. */
export function documentEvent(step: Step, agyDir: string, conversationId: string): DocumentEvent | undefined {
  const { action, input } = step;
  if (step.status !== 'done') return undefined;
  if (step.name === 'update_steps') return fromSteps(input.steps);
  if (action.kind !== 'edit' || dirname(action.path) !== join(agyDir, 'antigravity-cli', 'brain', conversationId))
    return undefined;
  const name = basename(action.path);
  const file = readNewArtifact(agyDir, conversationId, name);
  // By now the file may have changed again.
  const whole = input.Content ?? input.CodeContent;
  const written = typeof whole === 'string' ? whole : file?.text;
  if (!file || written === undefined) return undefined;
  if (name === 'task.md') return fromMarkdown(written);
  if (!file.isForUser || hiddenSchema.safeParse(input.ArtifactMetadata).success) return undefined;
  return { type: 'artifact', artifact: { name, path: action.path, text: plainText(written) } };
}

function fromSteps(given: unknown): DocumentEvent | undefined {
  const steps = stepsSchema.safeParse(typeof given === 'string' ? orUndefined(() => JSON.parse(given)) : given).data;
  return steps && { type: 'checklist', items: steps.map(({ title, status }) => item(title, status)) };
}

function fromMarkdown(markdown: string): DocumentEvent {
  const lines = [...markdown.matchAll(/^[ \t]*(?:[-*+]|\d+\.) +`?\[(.)\]`? +(.*)$/gm)];
  return { type: 'checklist', items: lines.map(([, mark, title = '']) => item(title.split('<!--')[0] ?? '', mark)) };
}

const item = (title: string, status = ''): ChecklistItem => ({
  text: oneLine(title, 300),
  status: statuses.get(status.toLowerCase()) ?? 'pending',
});
