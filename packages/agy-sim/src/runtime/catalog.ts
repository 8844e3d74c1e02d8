import type { Model } from '../script/scenario.ts';
import { currentAuth } from './account.ts';
import { scenario } from './control.ts';
import { since } from './version.ts';

export const LEVELS = ['low', 'medium', 'high', 'xhigh'];

export interface CatalogModel extends Model {
  family: string;
  familyLabel: string;
  level?: string;
}

type Family = [id: string, label: string, levels?: string];

const LOGIN: Family[] = [
  ['gemini-4-neon', 'Gemini 4 Neon', 'high xhigh medium low'],
  ['gemini-4-carbon', 'Gemini 4 Carbon', 'medium high low'],
  ['gemini-4-argon', 'Gemini 4 Argon', 'medium high low'],
  ['gemini-4-hydrogen', 'Gemini 4 Hydrogen', 'high xhigh medium low'],
  ['gemini-pro-orchestrator-neon', 'Orchestrator (Neon)'],
  ['gemini-pro-orchestrator', 'Orchestrator (Carbon)'],
  ['gemini-pro-orchestrator-argon', 'Orchestrator (Argon)'],
  ['gemini-3.8-flash', 'Gemini 3.8 Flash', 'high medium low'],
  ['claude-opus-5-5', 'Claude Opus 5.5', 'low medium high'],
  ['claude-sonnet-5-5', 'Claude Sonnet 5.5', 'low medium high'],
  ['gpt-oss-120b', 'GPT-OSS 120B', 'medium'],
];

const API_KEY: Family[] = [
  ['gemini-4-neon', 'Gemini 4 Neon', 'high xhigh medium low'],
  ['gemini-4-carbon', 'Gemini 4 Carbon', 'high medium low'],
  ['gemini-4-hydrogen', 'Gemini 4 Hydrogen', 'high xhigh medium low'],
  ['gemini-4-argon', 'Gemini 4 Argon', 'high medium low'],
  ['gemini-3.8-flash', 'Gemini 3.8 Flash', 'high medium low'],
  ['gemini-3.7-flash', 'Gemini 3.7 Flash', 'high medium low'],
  ['gemini-3.6-flash', 'Gemini 3.6 Flash', 'high medium low'],
  ['gemini-3.1-pro', 'Gemini 3.1 Pro', 'high low'],
];

export function listModels(): CatalogModel[] {
  const models = (scenario.models ?? usualModels()).map((model) =>
    typeof model === 'string' ? { id: model, label: model } : model,
  );
  return models.map((model) => {
    const [family, level] = splitLevel(model.id);
    // A model with a single level is offered whole, under its full id.
    const hasSiblings = models.some(({ id }) => id !== model.id && splitLevel(id)[0] === family);
    return level && hasSiblings
      ? { ...model, family, familyLabel: model.label.replace(/ \(\w+\)$/, ''), level }
      : { ...model, family: model.id, familyLabel: model.label };
  });
}

export function defaultModel(): CatalogModel {
  const models = listModels();
  const preferred = currentAuth() === 'api-key' ? models.find(({ id }) => id === 'gemini-3.1-pro-low') : undefined;
  return preferred ?? models[0] ?? { id: '', label: '', family: '', familyLabel: '' };
}

function usualModels(): Model[] {
  const forKey = API_KEY.filter(([id]) => since('1.3') || !id.startsWith('gemini-4'));
  return (currentAuth() === 'api-key' ? forKey : LOGIN).flatMap(
    ([id, label, levels]) =>
      levels?.split(' ').map((level) => ({ id: `${id}-${level}`, label: `${label} (${levelLabel(level)})` })) ?? {
        id,
        label,
      },
  );
}

export function levelLabel(level: string): string {
  return level.replace(/^x?./, (initial) => initial.toUpperCase());
}

function splitLevel(id: string): [family: string, level?: string] {
  const level = LEVELS.find((name) => id.endsWith(`-${name}`));
  return level ? [id.slice(0, -level.length - 1), level] : [id];
}
