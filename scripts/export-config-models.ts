// Prints the fragment for `provider.agy.models`. Usage: npx tsx scripts/export-config-models.ts [--bin <path>]
import { parseArgs } from 'node:util';
import { defaultAccount, defaultConfig, Engine, resolveAccount } from '@opencode-agy/engine';
import { configModels } from '@opencode-agy/opencode-adapter';

try {
  const { bin } = parseArgs({ options: { bin: { type: 'string' } } }).values;
  const engine = new Engine({ ...defaultConfig(), binary: bin });
  const models = await engine.catalog.refresh(resolveAccount(engine.config, defaultAccount));
  console.log(JSON.stringify(configModels(models), null, 2));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
