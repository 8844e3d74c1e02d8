import type { PluginTool } from '../tools/plugin-tool.ts';

export const openTools: PluginTool[] = [];
