import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import type { Finding } from '../terminal/findings.ts';
import type { LiveChat } from './live-chat.ts';
import { broken, passed, unknown, weakened } from './live-results.ts';
import { denyWith } from './step-checks.ts';

const command = 'node slow.cjs';
const printed = 'harbour';

// It ends soon after the file "go" appears, or else after 15 s. agy has waited for at most 10 s in every recording.
const script = `const fs = require('node:fs');
fs.writeFileSync('started', process.env.ANTIGRAVITY_CONVERSATION_ID ?? '');
const end = () => process.stdout.write('${printed}\\n', () => process.exit());
setInterval(() => fs.existsSync('go') && setTimeout(end, 300), 100);
setTimeout(end, 15000);
`;

/** agy ends its prompt while a slow command runs, and answers later with no prompt open. */
export async function checkSlowCommand(chat: LiveChat, name: string): Promise<Finding[]> {
  const inFolder = (file: string): string => join(chat.directory, file);
  writeFileSync(inFolder('slow.cjs'), script);
  const seen = { ran: false, inBackground: false, awaited: false };
  const { text, end, ms } = await chat.send({
    prompt: `Run exactly \`${command}\` with WaitMsBeforeAsync 500. Do not poll it. When it ends, reply only with what it printed.`,
    decide: ({ action }) =>
      action.kind === 'command' && action.command.trim() === command
        ? { allow: true }
        : denyWith(`Only this is allowed: ${command}`),
    onEvent: (event) => {
      seen.ran ||= event.type === 'step' && event.step.action.kind === 'command' && event.step.status === 'done';
      seen.inBackground ||= event.type === 'job';
      // The line that says what the idle model is waiting for.
      if (event.type !== 'progress' || !seen.inBackground) return;
      seen.awaited = true;
      writeFileSync(inFolder('go'), '');
    },
  });
  const conversationId = orUndefined(() => readFileSync(inFolder('started'), 'utf8'));
  if (conversationId === undefined)
    return [
      seen.ran
        ? broken(name, "the command failed, or ran outside the chat's folder")
        : unknown(name, 'agy did not run it'),
    ];
  const how = seen.awaited
    ? 'the answer that comes after the prompt has ended'
    : 'agy kept its prompt open, and the answer';
  const effect = 'If agy ignores a Stop, its commands end only with its process.';
  return [
    text.includes(printed)
      ? passed(name, `${how} is part of the turn`, ms)
      : broken(name, 'the turn ended without the answer'),
    conversationId === end.conversationId
      ? passed('Command id', "a command carries its conversation's id")
      : weakened('Command id', "a command does not carry its conversation's id", effect),
  ];
}
