import type { Runtime } from '../../runtime.ts';
import type { PluginTool } from '../plugin-tool.ts';

export const statusTool: PluginTool = {
  name: 'agy_status',
  description: "Show why agy calls wait or are refused: the limiter's queue, counts and breaker.",
  parameters: {
    action: { type: 'string', enum: ['status', 'reset'], description: '`reset` closes the breaker first.' },
  },
  run: (runtime, { action }) => showStatus(runtime, action),
};

export const showStatus = async (runtime: Runtime, action: unknown): Promise<string> =>
  (await import('./report-status.ts')).reportStatus(runtime, action || 'status');
