import { COMMANDS } from '../core/commands.ts';
import type { Session } from '../core/session.ts';
import { scenario } from '../runtime/control.ts';
import { since } from '../runtime/version.ts';
import { sendUpdate } from './rpc.ts';

export function sendCommands({ conversation }: Session): void {
  sendUpdate(conversation.id, { sessionUpdate: 'available_commands_update', availableCommands: COMMANDS });
}

export function sendUsed({ conversation }: Session, used: number): void {
  if (!since('1.5.8')) return;
  sendUpdate(conversation.id, { sessionUpdate: 'usage_update', used, size: scenario.contextSize ?? 1_048_576 });
}

export function sendTitle({ conversation }: Session, title: string): void {
  sendUpdate(conversation.id, { sessionUpdate: 'session_info_update', title });
}

export function sendText({ conversation }: Session, role: 'user' | 'agent', text: string): void {
  sendUpdate(conversation.id, { sessionUpdate: `${role}_message_chunk`, content: { type: 'text', text } });
}
