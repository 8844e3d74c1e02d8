export {
  type ConfigName,
  globalConfigFolder,
  type HostVersion,
  projectRoot,
  readsProjects,
} from '../config/config-paths.ts';
export { type ConfigSource, inlineConfig, merge, readConfigSources } from '../config/host-config.ts';
export { type HostServer, hostServers, readAgyServers, serversAgyLacks } from '../config/mcp-servers.ts';
export { isObject } from '../config/parse-config.ts';
export { importChat } from '../import/import-chat.ts';
export { cachedPrices } from '../models/host-prices.ts';
export { configModels } from '../models/picker.ts';
export { type OpenCodeOutput, runOpenCode } from '../process/run-opencode.ts';
export { matches } from '../rules/wildcard.ts';
export { globalSkillRoots, skillFiles } from '../skills/find-skills.ts';
