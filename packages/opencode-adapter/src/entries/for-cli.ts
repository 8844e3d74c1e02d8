export {
  type ConfigSource,
  globalConfigFolder,
  isObject,
  merge,
  providerOptions,
  readConfigSource,
  readConfigSources,
} from '../config/host-config.ts';
export { configModels } from '../models/picker.ts';
