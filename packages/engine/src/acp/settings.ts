import { type Model, pickModel } from '../catalog/families.ts';
import { AgyError } from '../errors/agy-error.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import * as wire from './wire.ts';

/** A session's model and mode, set by whichever means agy has offered for them. */
export class SessionSettings {
  model?: Model;
  private mode?: string;
  private options: wire.ConfigOption[];
  private readonly models: Model[];
  private readonly defaultModel?: string;
  /** `session/set_model` is in no ACP schema, but it is the one way to name a model and its effort exactly. */
  private takesSetModel: boolean;

  constructor(
    private readonly opened: wire.OpenedSession,
    private readonly request: (method: string, params: object) => Promise<unknown>,
  ) {
    this.options = opened.configOptions ?? [];
    this.models = opened.models?.availableModels.map(({ modelId, name }) => ({ id: modelId, name })) ?? [];
    this.takesSetModel = opened.models !== undefined;
    this.defaultModel = opened.models?.currentModelId ?? this.modelInOptions();
    if (this.defaultModel)
      this.model = this.models.find(({ id }) => id === this.defaultModel) ?? named(this.defaultModel);
    this.mode = opened.modes?.currentModeId ?? this.option('mode')?.currentValue;
  }

  /** A resumed session has forgotten its model and mode, and a new one may start in `auto`. */
  async apply({ model: wanted = this.defaultModel, mode }: ConversationSpec): Promise<void> {
    if (wanted && wanted !== this.model?.id) {
      const model = this.models.length > 0 ? pickModel(this.models, wanted) : named(wanted);
      if (model.id !== this.model?.id) {
        // A failure halfway leaves it unknown.
        this.model = undefined;
        await this.setModel(model.id);
      }
      this.model = model;
    }
    if (this.mode === mode) return;
    if (this.option('mode')) await this.setOption('mode', mode);
    else if (this.opened.modes?.availableModes?.some(({ id }) => id === mode))
      await this.request('session/set_mode', { modeId: mode });
    this.mode = mode;
  }

  /** agy can change the mode by itself, but its news can also be one change behind. So the mode is only set again. */
  read({ currentModeId, configOptions }: wire.SessionNews): void {
    const mode = currentModeId ?? configOptions?.find(({ id }) => id === 'mode')?.currentValue;
    if (mode !== undefined && mode !== this.mode) this.mode = undefined;
  }

  private async setModel(id: string): Promise<void> {
    if (this.takesSetModel) {
      try {
        return void (await this.request('session/set_model', { modelId: id }));
      } catch (error) {
        if (!AgyError.is(error, 'failed') || !this.option('model')) throw error;
        this.takesSetModel = false;
      }
    }
    const families = (this.option('model')?.options ?? []).map(({ value }) => value);
    if (families.length === 0) {
      const what = `This agy offers no way to choose the model "${id}"`;
      throw new AgyError({ kind: 'outdated', what, fix: 'Run `agy update`, or leave the model to agy.' });
    }
    const [family = pickModel(families.map(named), id).id] = families
      .filter((value) => id === value || id.startsWith(`${value}-`))
      .sort((a, b) => b.length - a.length);
    await this.setOption('model', family);
    // The levels depend on the model, so only the reply has them.
    const level = id.slice(family.length + 1);
    if (this.option('thought_level')?.options?.some(({ value }) => value === level))
      await this.setOption('thought_level', level);
  }

  private async setOption(category: string, value: string): Promise<void> {
    const reply = await this.request('session/set_config_option', { configId: this.option(category)?.id, value });
    const options = wire.configReply.safeParse(reply).data?.configOptions;
    if (!options) return;
    this.options = options;
    const now = this.option(category)?.currentValue ?? value;
    if (now === value) return;
    const what = `agy was asked to set its ${category} to "${value}", and kept "${now}"`;
    throw new AgyError({ kind: 'protocol', what, fix: 'Nothing was sent. Run `agy update`.' });
  }

  private option(category: string): wire.ConfigOption | undefined {
    return this.options.find((option) => option.id === category || option.category === category);
  }

  private modelInOptions(): string | undefined {
    const [family, level] = [this.option('model')?.currentValue, this.option('thought_level')?.currentValue];
    return family && level ? `${family}-${level}` : family;
  }
}

const named = (id: string): Model => ({ id, name: id });
