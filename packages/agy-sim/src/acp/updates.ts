import type { Session } from '../core/session.ts';
import { listCommands } from '../play/commands.ts';
import { scenario } from '../runtime/control.ts';
import { since } from '../runtime/version.ts';
import { sendUpdate } from './rpc.ts';

const WINDOWS: Record<string, number> = { claude: 1_000_000, gpt: 131_072 };

export function sendCommands({ conversation, cwd }: Session): void {
  sendUpdate(conversation.id, { sessionUpdate: 'available_commands_update', availableCommands: listCommands(cwd) });
}

export function sendUsed({ conversation, model }: Session, used: number): void {
  if (!since('1.5.8')) return;
  const size = scenario.contextSize ?? WINDOWS[model.id.split('-')[0] ?? ''] ?? 1_048_576;
  sendUpdate(conversation.id, { sessionUpdate: 'usage_update', used, size });
}

export function sendTitle({ conversation }: Session, title: string): void {
  sendUpdate(conversation.id, { sessionUpdate: 'session_info_update', title });
}

export function sendText({ conversation }: Session, role: 'user' | 'agent', text: string): void {
  sendUpdate(conversation.id, { sessionUpdate: `${role}_message_chunk`, content: { type: 'text', text } });
}
