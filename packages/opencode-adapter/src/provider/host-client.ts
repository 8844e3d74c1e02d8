// The host as the chats see it. Both of these outlive the call, so neither keeps its prompt.
import type { Client, Policy } from '@opencode-agy/chat';
import { guestOf, plainText, type Question } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import { type Caller, hasTool } from '../host.ts';
import { skillsOf } from '../read-call/instructions.ts';
import type { Call } from '../read-call/read-call.ts';
import { createPolicy } from '../rules/policy.ts';
import { askerFor, questionsFor } from './callbacks.ts';
import { adoptTitle } from './titles.ts';
import { wakeHost } from './wake-host.ts';

export function policyFor({ chats, options, host, callbacks }: Adapter, call: Call): Policy {
  const { hostVersion, directory, worktree, planMode, sessionId = '' } = call;
  const project = { hostVersion, directory, worktree, addDirs: options.addDirs, guest: guestOf(options) };
  const asker = callbacks?.onPermission
    ? askerFor(callbacks.onPermission, project, call.sessionId)
    : host?.asker(callerOf(call), (name, input) => chats.nextTurnOf(sessionId)?.startCall(name, input));
  const permissions = call.kind === 'aside' ? 'deny' : options.permissions;
  return createPolicy({ skills: skillsOf(call), ...project, permissions, planMode, asker });
}

export function clientFor(adapter: Adapter, call: Call): Client | undefined {
  const { sessionId } = call;
  const { host } = adapter;
  if (adapter.callbacks?.onQuestion) return questionsFor(adapter.callbacks.onQuestion);
  if (!host || !sessionId) return undefined;
  return {
    endsPauses: true,
    ask: hasTool(call, 'question') ? (questions) => ask(adapter, sessionId, questions) : undefined,
    onTitle: (title) => void adoptTitle(adapter, sessionId, title).catch(() => {}),
    hasUndone: () => host.hasUndone(sessionId).catch(() => false),
    onUnprompted() {
      adapter.sessions.toWake.add(sessionId);
      void wakeHost(adapter, sessionId);
    },
  };
}

const callerOf = ({ sessionId, agent, tools }: Call): Caller => ({
  sessionId,
  agent,
  tools: tools.map(({ name }) => ({ name })),
});

async function ask(
  { chats, sessions }: Adapter,
  sessionId: string,
  asked: Question[],
): Promise<string[][] | undefined> {
  const questions = asked.map(({ text, options, multiple }) => ({
    question: plainText(text),
    header: 'agy',
    options: options.map((label) => ({ label: plainText(label), description: '' })),
    multiple,
  }));
  const turn = chats.nextTurnOf(sessionId);
  sessions.answers.delete(sessionId);
  if (turn) await new Promise((resolve) => turn.awaitCall('question', { questions }, resolve));
  const answers = sessions.answers.get(sessionId);
  sessions.answers.delete(sessionId);
  return answers;
}
