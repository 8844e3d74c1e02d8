import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Chats } from '@opencode-agy/chat';
import { AgyError, isInside, realPath } from '@opencode-agy/engine';
import { type Finding, failedFinding } from '../terminal/findings.ts';
import { withSpinner } from '../terminal/spinner.ts';
import { checkCancel, checkResume, checkSlash, checkSwitch, checkText } from './conversation-checks.ts';
import { LiveChat } from './live-chat.ts';
import { checkSlowCommand } from './slow-command.ts';
import { checkCommand, checkEdit, checkHook, checkSubagent } from './step-checks.ts';
import { checkTools } from './tool-check.ts';

/** Each sends at most one prompt. */
export const liveChecks: Record<string, (chat: LiveChat, name: string) => Promise<Finding[]>> = {
  Text: checkText,
  Hook: checkHook,
  Command: checkCommand,
  Edit: checkEdit,
  'Slow command': checkSlowCommand,
  Subagent: checkSubagent,
  Slash: checkSlash,
  Cancel: checkCancel,
  Resume: checkResume,
  'Model switch': checkSwitch,
  Tools: checkTools,
};

interface LiveReport {
  findings: Finding[];
  turns: { check: string; events: object[] }[];
}

/** Tests each thing that we assume of agy. */
export async function runLiveChecks(chats: Chats, account: string): Promise<LiveReport> {
  const chat = new LiveChat(chats, account, makeFolder(chats.options.stateDir));
  const { findings, turns }: LiveReport = { findings: [], turns: [] };
  for (const [name, check] of Object.entries(liveChecks)) {
    const found = await withSpinner(name, () => check(chat, name)).catch((error) => [failedFinding(name, error)]);
    findings.push(...found);
    turns.push({ check: name, events: chat.trace.splice(0) });
    // A failed turn would only fail again. After one that hung or was refused a step, the others may still work.
    if (found.some(({ error }) => error && (name === 'Text' || !AgyError.is(error, 'timeout', 'forbidden')))) break;
  }
  await chats.engine.close();
  rmSync(chat.directory, { recursive: true, force: true });
  return { findings, turns };
}

/** Outside the temporary folder, where agy never asks about an edit. */
function makeFolder(stateDir: string): string {
  const parent = isInside(realPath(tmpdir()), realPath(stateDir)) ? homedir() : stateDir;
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  return realPath(mkdtempSync(join(parent, 'agy-doctor-')));
}
