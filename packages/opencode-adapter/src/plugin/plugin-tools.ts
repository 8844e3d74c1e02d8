import type { Adapter } from '../adapter.ts';
import { agyTool, automationAccounts } from '../tools/delegate/agy-tool.ts';
import type { PluginTool } from '../tools/plugin-tool.ts';
import { statusTool } from '../tools/status/status-tool.ts';
import { openTools } from '../tui/server/open-tool.ts';

/** A tool that could only refuse is not worth its place in another model's context. */
export const pluginTools = (owner: Pick<Adapter, 'options'>): PluginTool[] => [
  ...(automationAccounts(owner).length > 0 ? [agyTool, statusTool] : []),
  ...openTools,
];
