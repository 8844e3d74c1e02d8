export { configModels } from './models/picker.ts';
export {
  type ConfigSource,
  globalConfigFolder,
  isObject,
  merge,
  providerOptions,
  readConfigSource,
  readConfigSources,
} from './options/host-config.ts';
export { isAccountName, readOptions } from './options/options.ts';
