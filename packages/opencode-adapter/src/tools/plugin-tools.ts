import type { Runtime } from '../runtime.ts';
import { openTools } from '../tui/open-tool.ts';
import { agyTool, automationAccounts } from './agy-tool.ts';
import type { PluginTool } from './plugin-tool.ts';
import { statusTool } from './status-tool.ts';

/** A tool that could only refuse is not worth its place in another model's context. */
export const pluginTools = (runtime: Runtime): PluginTool[] => [
  ...(automationAccounts(runtime).length > 0 ? [agyTool, statusTool] : []),
  ...openTools,
];
