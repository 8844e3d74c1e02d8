import { AgyError } from '../errors/agy-error.ts';

export interface Model {
  id: string;
  name: string;
}

/** The models that differ only in effort. One without an effort suffix is a family with no `efforts`. */
export interface Family extends Model {
  /** Effort to full id, lowest first. */
  efforts: Record<string, string>;
  /** What runs when no effort is chosen. */
  defaultId: string;
}

export const efforts = ['low', 'medium', 'high', 'xhigh'];
const preference = ['high', 'medium', 'low', 'xhigh'];
const effortSuffix = /-(low|medium|high|xhigh)$/;

export const familyOf = (id: string): string => id.replace(effortSuffix, '');

/** agy accepts an image for any model, but GPT-OSS reads only text. Undefined is agy's default, a Gemini model. */
export const seesImages = (id: string | undefined): boolean => !/(^|\/)gpt-oss/i.test(id ?? '');

export function groupFamilies(models: Model[]): Family[] {
  const listed = new Set(models.map((model) => model.id));
  const families = new Map<string, Family>();
  for (const model of models) {
    const id = familyOf(model.id);
    if (families.has(id)) continue;
    const offered = efforts.filter((effort) => listed.has(`${id}-${effort}`));
    const best = preference.find((effort) => offered.includes(effort));
    families.set(id, {
      id,
      name: model.name === model.id ? id : model.name.replace(/\s*\((low|medium|high|xhigh|extra)\)$/i, ''),
      efforts: Object.fromEntries(offered.map((effort) => [effort, `${id}-${effort}`])),
      defaultId: best && !listed.has(id) ? `${id}-${best}` : id,
    });
  }
  return [...families.values()];
}

/** The listed model for a full id or a family's id. Never another one. */
export function pickModel(models: Model[], wanted: string): Model {
  const withId = (id?: string): Model | undefined => models.find((model) => model.id === id);
  const model = withId(wanted) ?? withId(groupFamilies(models).find((family) => family.id === wanted)?.defaultId);
  if (model) return model;
  throw unknownModel(models, wanted);
}

/** The id for what a person or a model would type: an id, a display name, or a short form such as `flash-3.8-hi`. */
export function findModel(models: Model[], typed: string): string {
  const wanted = words(typed);
  const fits = (model: Model): boolean => wanted.every((word) => words(`${model.id} ${model.name}`).includes(word));
  const same = (model: Model): boolean => [model.id, model.name].some((text) => words(text).join() === wanted.join());
  const families = groupFamilies(models).map((family) => ({ ...family, model: family.defaultId }));
  const singles = models.map((model) => ({ ...model, model: model.id }));
  for (const matches of [
    [...singles, ...families].filter(same).slice(0, 1),
    families.filter(fits),
    singles.filter(fits),
  ]) {
    if (matches.length === 1 && matches[0]) return matches[0].model;
  }
  throw unknownModel(models, typed);
}

/** The id for a display name. That of a model that is no longer listed is spelt as agy spells its ids. */
export const idOfName = (models: Model[], name: string): string =>
  models.find((model) => model.name === name)?.id ?? (name.toLowerCase().match(/[a-z\d.]+/g) ?? []).join('-');

const shortForms: Record<string, string> = { hi: 'high', med: 'medium', lo: 'low', xhi: 'xhigh' };

const words = (text: string): string[] =>
  (
    text
      .toLowerCase()
      .replace(/(\d)-(?=\d\b)/g, '$1.')
      .match(/[a-z\d.]+/g) ?? []
  ).map((word) => shortForms[word] ?? word);

function unknownModel(models: Model[], wanted: string): AgyError {
  const list = groupFamilies(models).map(({ id, efforts: offered }) => {
    const levels = Object.keys(offered).join('|');
    return levels ? `${id}[-${levels}]` : id;
  });
  return new AgyError({
    kind: 'unknown-model',
    what: `agy has no model "${wanted}" on this account`,
    fix: `Pick one of: ${list.join(', ')}.`,
  });
}
