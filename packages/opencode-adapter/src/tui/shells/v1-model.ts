import type { TuiPluginApi } from '@opencode-ai/plugin/tui';
import type { BaseRenderable, Renderable } from '@opentui/core';
import { providerId } from '../../host.ts';
import { element, type Solid } from '../solid.ts';

/**
 * OpenCode 1 has no API or event for the selected model. So an empty box beside the prompt's footer reads that
 * footer whenever it is drawn: `Build · <model> <provider>`.
 */
export function followModel(api: TuiPluginApi, solid: Solid): { id(): string | undefined; probe(): Renderable } {
  const [id, setId] = solid.createSignal<string | undefined>(undefined);
  let seen = '';

  function read(footer: BaseRenderable | null | undefined): void {
    const texts = footer ? textsOf(footer) : [];
    // In shell mode the footer names no model, and the selection has not changed.
    if (texts.length < 3 || texts.join() === seen) return;
    seen = texts.join();
    const provider = api.state.provider.find(({ id }) => id === providerId);
    const models = provider && texts.includes(provider.name) ? Object.entries(provider.models) : [];
    // Not while the host is drawing.
    queueMicrotask(() => setId(models.find(([, { name }]) => texts.includes(name))?.[0]));
  }

  function probe(): Renderable {
    const box: Renderable = element(solid, 'box', { position: 'absolute', width: 1, height: 1 });
    box.renderAfter = () => read(box.parent?.parent);
    return box;
  }

  return { id, probe };
}

const textsOf = (node: BaseRenderable): string[] =>
  'plainText' in node ? [String(node.plainText).trim()] : node.getChildren().flatMap(textsOf);
