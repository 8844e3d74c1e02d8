import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { flags, geminiDir, jsonOrFile } from '../runtime/launch.ts';
import type { Session } from './session.ts';
import { artifactsDir, transcriptPath } from './transcript.ts';
import type { ToolCall } from './view.ts';

const DEFAULT_TIMEOUT_SECONDS = 30;

type HooksFile = Record<
  string,
  { PreToolUse?: { matcher?: string; hooks: { command: string; timeout?: number }[] }[] }
>;

/** Runs the `PreToolUse` hooks. Only `auto_approve` spares a permission request; `allow` does not. */
export function askHooks(session: Session, call: ToolCall): { refusal?: string; approved?: boolean } {
  const hooks = [join(geminiDir, 'config', 'hooks.json'), join(session.cwd, '.agents', 'hooks.json')]
    .filter(existsSync)
    .flatMap((file) => Object.values(jsonOrFile<HooksFile>(file)))
    .flatMap(({ PreToolUse = [] }) => PreToolUse)
    .filter(({ matcher = '*' }) => matcher === '*' || new RegExp(matcher).test(call.name))
    .flatMap((entry) => entry.hooks);

  let approved = false;
  for (const { command, timeout = DEFAULT_TIMEOUT_SECONDS } of hooks) {
    const input = JSON.stringify(hookInput(session, call));
    const run = spawnSync(command, { shell: true, cwd: session.cwd, input, timeout: timeout * 1000, encoding: 'utf8' });
    const { decision, reason } = run.status === 0 ? parseReply(run.stdout) : {};
    if (!decision || decision === 'deny') return { refusal: reason ?? 'A hook blocked the tool call.' };
    approved ||= decision === 'auto_approve';
  }
  return { approved };
}

function hookInput({ conversation, cwd, model }: Session, { id, index, name, input }: ToolCall): object {
  return {
    artifactDirectoryPath: artifactsDir(conversation.id),
    conversationId: conversation.id,
    cwd,
    hookEventName: 'PreToolUse',
    lastUserInput: conversation.userMessages.at(-1),
    modelName: model.id,
    stepIdx: index,
    toolCall: { args: input, id, name },
    transcriptPath: transcriptPath(conversation.id, 'transcript_full'),
    workspacePaths: [cwd, ...flags.all('add-dir')],
  };
}

function parseReply(stdout: string): { decision?: string; reason?: string } {
  try {
    return stdout.trim() ? JSON.parse(stdout) : { decision: 'ask' };
  } catch {
    return {};
  }
}
