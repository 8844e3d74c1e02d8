import type { Session } from '../core/session.ts';
import { scenario } from '../runtime/control.ts';
import { since } from '../runtime/version.ts';
import { sendUpdate } from './rpc.ts';

export const COMMANDS = Object.entries({
  goal: 'Run until the specified goal is completely finished.',
  compact: 'Compact the conversation now (summarize history to free up the context window).',
  schedule: 'Run an instruction on a recurring schedule or as a one-time timer.',
  browser: 'Invoke a browser agent for web tasks.',
  plan: 'Plan carefully before executing a task.',
  'grill-me': 'Interview me to align on a plan.',
}).map(([name, description]) => ({ name, description }));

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
