import { type HookReply, runHook } from '../hooks/run-hook.ts';
import { flush } from '../runtime/output.ts';
import { unlessAborted } from '../runtime/timing.ts';
import type { HookEvent } from '../script/records.ts';
import type { Json } from '../script/steps.ts';
import type { Session } from './session.ts';
import { artifactsDir, transcriptPath } from './transcript.ts';
import { countTokens } from './usage.ts';

type Details = Json & { toolCall?: { args: Json; id: string; name: string } };

/** Runs every matching hook, one after another. A cancel stops the waiting, and leaves the hook running. */
export async function fireHooks(
  session: Session,
  event: HookEvent,
  details: Details,
  signal: AbortSignal,
): Promise<HookReply[]> {
  const replies: HookReply[] = [];
  for (const hook of session.hooks) {
    if (hook.event !== event || hook.matcher?.test(details.toolCall?.name ?? '') === false) continue;
    signal.throwIfAborted();
    // agy's updates are not batched, so the client has been sent the step before the hook sees it.
    void flush();
    replies.push(await unlessAborted(runHook(hook, hookInput(session, event, details)), signal));
  }
  return replies;
}

/** Adds the messages that hooks have injected to the conversation, and returns them. */
export function inject({ conversation }: Session, replies: HookReply[]): string[] {
  const texts = replies
    .flatMap(({ injectSteps = [] }) => injectSteps)
    .flatMap((step) => step.systemMessage?.systemMessage ?? step.userMessage ?? step.ephemeralMessage ?? []);
  for (const content of texts) {
    conversation.state.tokens += countTokens(content);
    conversation.addRow(conversation.nextIndex(), { source: 'SYSTEM', type: 'SYSTEM_MESSAGE', content });
  }
  return texts;
}

/** Nothing in it names a subagent's parent. agy writes the keys in alphabetical order. */
function hookInput({ conversation, cwd, model, roots }: Session, event: HookEvent, details: Details): Json {
  const input = {
    artifactDirectoryPath: artifactsDir(conversation.id),
    conversationId: conversation.id,
    cwd,
    hookEventName: event,
    lastUserInput: conversation.userMessages.at(-1) ?? '',
    modelName: model.id,
    transcriptPath: transcriptPath(conversation.id, 'transcript_full'),
    workspacePaths: roots,
    ...details,
  };
  return Object.fromEntries(Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1)));
}
