import type { Config } from '@opencode-ai/plugin';
import { namedModels } from '../config/host-config.ts';
import type { Instance } from '../plugin/instance.ts';
import { readCommandLine } from './command-line.ts';

/** Under `opencode run` the host takes about as long to reach its first call as agy takes to start. */
export function startEarly(config: Config, instance: Instance): void {
  const { command, model, agent = 'build' } = readCommandLine();
  const [id] = namedModels({ model: model ?? config.agent?.[agent]?.model ?? config.model });
  if (command !== 'run' || !id || !instance.options.prewarm) return;
  // The turn itself reports what is wrong.
  Promise.all([import('../provider/prewarm.ts'), instance.adapter()])
    .then(([{ prewarm }, adapter]) => prewarm(adapter, id))
    .catch(() => {});
}
