import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fireHooks, inject } from '../core/fire-hooks.ts';
import type { Turn } from '../core/turn.ts';
import { END_TURN, type Ending } from '../core/view.ts';
import { findHooks } from '../hooks/find-hooks.ts';
import { record } from '../runtime/control.ts';
import { customizationFiles } from '../runtime/customizations.ts';
import { flags } from '../runtime/launch.ts';
import type { Step } from '../script/steps.ts';
import { hear, type Message, matchRule } from './hear.ts';
import { playTurn } from './play-turn.ts';

const COMMANDS = Object.entries({
  goal: 'Run until the specified goal is completely finished.',
  compact: 'Compact the conversation now (summarize history to free up the context window).',
  schedule: 'Run an instruction on a recurring schedule or as a one-time timer.',
  browser: 'Invoke a browser agent for web tasks.',
  plan: 'Plan carefully before executing a task.',
  'grill-me': 'Interview me to align on a plan.',
  learn: 'Keep what this conversation taught as a rule or a skill.',
  'agy-customizations': 'A guide to rules, skills, hooks and plugins.',
  'antigravity-guide': 'A guide to Antigravity.',
  'run-workflow': 'Run a workflow.',
  swarm: 'Share a task among several agents.',
}).map(([name, description]) => ({ name, description }));

/** agy's own commands, then the skills of the user and the repository. */
export function listCommands(cwd: string): typeof COMMANDS {
  const skills = customizationFiles('skills', cwd)
    .flatMap((folder) => readdirSync(folder).map((name) => ({ name, file: join(folder, name, 'SKILL.md') })))
    .filter(({ file }) => existsSync(file))
    .map(({ name, file }) => ({
      name,
      description: /^description: *(.*)/m.exec(readFileSync(file, 'utf8'))?.[1] ?? '',
    }));
  return [...COMMANDS, ...skills];
}

/** Answers a message that may be a slash command. */
export async function respond(turn: Turn, message: Message, fallback?: (echo: string) => Step[]): Promise<Ending> {
  const { conversation, protocol, model, cwd } = turn.session;
  const name = commandName(message.text);
  if (name) {
    const advertised = listCommands(cwd).some((command) => command.name === name);
    record({ type: 'command', conversationId: conversation.id, name, text: message.text, advertised });
    if (!advertised) return END_TURN;
  }
  turn.session.hooks = findHooks(cwd);
  if (name !== 'compact') {
    return playTurn(turn, async () => hear(turn, { ...message, injected: await startSession(turn) }, fallback));
  }

  turn.isCompaction = true;
  if (protocol === 'headless') turn.view.userMessage(conversation.addUserMessage(message.text, model.label));
  const ending = await playTurn(turn, async () => matchRule(message.text, (when) => when.startsWith('/compact')) ?? []);
  if (ending.type === 'stopped') turn.compact();
  return ending;
}

export function commandName(text: string): string | undefined {
  return flags.has('disable-slash-commands') ? undefined : /^\/([\w-]+)(?:\s|$)/.exec(text)?.[1];
}

async function startSession({ session, signal }: Turn): Promise<string[]> {
  if (session.isStarted) return [];
  session.isStarted = true;
  return inject(session, await fireHooks(session, 'SessionStart', {}, signal));
}
