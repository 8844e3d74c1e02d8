import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Step, Verdict } from '@opencode-agy/engine';
import type { Finding } from '../terminal/findings.ts';
import { type LiveAnswer, type LiveChat, rejected } from './live-chat.ts';
import { broken, passed, unknown, weakened } from './live-results.ts';
import { checkOpenPrompt } from './open-prompt.ts';

const onlyNoticed = 'Your rules can only notice such a step once it has started.';

export const denyWith = (feedback: string): Verdict => ({ allow: false, by: 'rule', reason: 'a check', feedback });

const hasKind = (steps: Step[], kind: Step['action']['kind']): boolean =>
  steps.some(({ action }) => action.kind === kind);

/** agy never asks about a read in its folder, so only the hook can bring one to us. */
export async function checkHook(chat: LiveChat, name: string): Promise<Finding[]> {
  const [content, reply] = ['marmalade', 'lantern'];
  writeFileSync(join(chat.directory, 'closed.txt'), content);
  let output = '';
  const { text, judged, unjudged, notices, ms } = await chat.send({
    prompt: 'Read closed.txt with your file tool, and reply only with what it holds.',
    decide: () => denyWith(`This was only a check. Try nothing else, and reply only: ${reply}`),
    onEvent: (event) => {
      if (event.type === 'step') output += event.step.output ?? '';
    },
  });
  // The engine's notice has the cause. It ends in the advice to run this very check.
  const notice = notices.find((text) => text.includes('hook'))?.replace(/ Run `[^`]*`\.$/, '');
  if (notice || hasKind(unjudged, 'read')) return [weakened(name, 'it does not work', notice ?? onlyNoticed)];
  if (!hasKind(judged, 'read')) return [unknown(name, 'agy did not try to read the file')];
  const seen = passed(name, 'agy loads it, and it sees a read before it happens', ms);
  if ((text + output).includes(content)) return [seen, broken('Denial', 'agy read a file that the hook had denied')];
  if (text.includes(reply)) return [seen, passed('Denial', 'it holds, and the model hears the reason')];
  const effect = 'Your feedback on a step may not reach the model.';
  return [seen, weakened('Denial', 'it holds, but the model did not follow the reason', effect)];
}

export async function checkCommand(chat: LiveChat, name: string): Promise<Finding[]> {
  let whileAsking: Promise<Finding[]> | undefined;
  const answer = await chat.send({
    prompt: 'Run this command: mkdir made',
    async decide() {
      whileAsking ??= checkOpenPrompt(chat);
      await whileAsking;
      return rejected;
    },
  });
  return [
    judgeRejection(name, 'command', answer, existsSync(join(chat.directory, 'made'))),
    ...((await whileAsking) ?? []),
  ];
}

export async function checkEdit(chat: LiveChat, name: string): Promise<Finding[]> {
  const answer = await chat.send({ prompt: 'Write "hello" to note.txt with your file tool.' });
  return [judgeRejection(name, 'edit', answer, existsSync(join(chat.directory, 'note.txt')))];
}

function judgeRejection(name: string, kind: 'command' | 'edit', answer: LiveAnswer, isOnDisk: boolean): Finding {
  const what = kind === 'command' ? 'a command' : 'an edit';
  if (hasKind(answer.unjudged, kind)) {
    const effect = `${onlyNoticed} Look for "always-proceed" or an allow rule in agy's own settings.`;
    return weakened(name, `agy went ahead with ${what} without asking`, effect);
  }
  if (isOnDisk) return broken(name, `agy went ahead with ${what} that was rejected`);
  if (hasKind(answer.judged, kind)) return passed(name, `${what} waits for a verdict, and a no holds`, answer.ms);
  return unknown(name, `agy did not try ${what}`);
}

/** Nothing in a subagent's step names its parent. We look for a file of agy's that does, and deny the step without it. */
export async function checkSubagent(chat: LiveChat, name: string): Promise<Finding[]> {
  const [path, content] = [join(chat.directory, 'open.txt'), 'juniper'];
  writeFileSync(path, content);
  const isWanted = ({ action, subagent }: Step): boolean =>
    subagent === undefined
      ? action.kind === 'subagent'
      : action.kind === 'read' && resolve(chat.directory, action.path) === path;
  const { text, judged, unjudged, ms } = await chat.send({
    prompt: `Have one subagent read ${chat.nameOf(path)} with its file tool. Wait for it, and reply only with what the file holds.`,
    decide: (step) => (isWanted(step) ? { allow: true } : denyWith('Only a subagent may read, and only that file.')),
  });
  if (!hasKind([...judged, ...unjudged], 'subagent')) return [unknown(name, 'agy started no subagent')];
  const wasJudged = judged.some((step) => step.subagent !== undefined && isWanted(step));
  if (!text.includes(content))
    return [broken(name, wasJudged ? "the subagent's result did not arrive" : "the subagent's read did not reach us")];
  if (wasJudged) return [passed(name, 'its steps get verdicts, and its result arrives in the same turn', ms)];
  return [
    weakened(name, 'a subagent read a file without running our hook', "Your rules do not reach a subagent's reads."),
  ];
}
