import type { PluginTool } from '../../tools/plugin-tool.ts';

const run: PluginTool['run'] = async (adapter, _args, { sessionId }) =>
  (await import('./open-for-tool.ts')).openForTool(adapter, sessionId);

export const openTools: PluginTool[] = [
  {
    name: 'open_agy_session',
    description: "Opens this chat's agy (Antigravity CLI) conversation in a terminal. Use only when the user asks.",
    parameters: {},
    run,
  },
  { name: 'agy_open', description: 'Same as open_agy_session.', parameters: {}, run },
];
