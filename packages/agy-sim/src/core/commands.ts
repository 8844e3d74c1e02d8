import { record } from '../runtime/control.ts';
import type { Step } from '../steps.ts';
import { hear, type Message, matchRule } from './hear.ts';
import { playTurn } from './play.ts';
import type { Turn } from './turn.ts';
import type { Ending } from './view.ts';

export const COMMANDS = Object.entries({
  goal: 'Run until the specified goal is completely finished.',
  compact: 'Compact the conversation now (summarize history to free up the context window).',
  schedule: 'Run an instruction on a recurring schedule or as a one-time timer.',
  browser: 'Invoke a browser agent for web tasks.',
  plan: 'Plan carefully before executing a task.',
  'grill-me': 'Interview me to align on a plan.',
}).map(([name, description]) => ({ name, description }));

/** Answers a message that may be a slash command. */
export async function respond(turn: Turn, message: Message, fallback?: (echo: string) => Step[]): Promise<Ending> {
  const { conversation, protocol, model } = turn.session;
  const name = commandName(message.text);
  if (name) {
    const advertised = COMMANDS.some((command) => command.name === name);
    record({ type: 'command', conversationId: conversation.id, name, text: message.text, advertised });
    if (!advertised) return { type: 'stopped', reason: 'end_turn' };
  }
  if (name !== 'compact') return playTurn(turn, hear(turn, message, fallback));

  if (protocol === 'headless') turn.view.userMessage(conversation.addUserMessage(message.text, model.label));
  const ending = await playTurn(turn, matchRule(message.text, (when) => when.startsWith('/compact')) ?? []);
  if (ending.type === 'stopped') turn.compact();
  return ending;
}

export function commandName(text: string): string | undefined {
  return /^\/([\w-]+)(?:\s|$)/.exec(text)?.[1];
}
