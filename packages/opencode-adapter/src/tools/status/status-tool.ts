import type { Adapter } from '../../adapter.ts';
import type { PluginTool } from '../plugin-tool.ts';

export const statusTool: PluginTool = {
  name: 'agy_status',
  description: "Show why agy calls wait or are refused: the limiter's queue, counts and breaker.",
  parameters: {
    action: { type: 'string', enum: ['status', 'reset'], description: '`reset` closes the breaker first.' },
  },
  run: (adapter, { action }) => showStatus(adapter, action),
};

export const showStatus = async (adapter: Adapter, action: unknown): Promise<string> =>
  (await import('./report-status.ts')).reportStatus(adapter, action || 'status');
