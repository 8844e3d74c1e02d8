import type { Runtime } from '../runtime.ts';
import { openTools } from '../tui/open-tool.ts';
import type { PluginTool } from './plugin-tool.ts';

export const pluginTools = (_runtime: Runtime): PluginTool[] => [...openTools];
