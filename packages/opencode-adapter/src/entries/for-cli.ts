export {
  type ConfigName,
  globalConfigFolder,
  type HostVersion,
  projectRoot,
  readsProjects,
} from '../config/config-paths.ts';
export { type ConfigSource, inlineConfig, merge, readConfigSources } from '../config/host-config.ts';
export { isObject } from '../config/parse-config.ts';
export { configModels } from '../models/picker.ts';
