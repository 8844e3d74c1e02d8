import { AgyError } from '../errors/agy-error.ts';
import type { Step } from '../events/events.ts';
import { isInside } from '../state/paths.ts';
import { oneLine } from '../text/plain-text.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import type { Ending } from './exchange.ts';
import { isPlainSuccess, type Judgement, judgeResult } from './judge-result.ts';
import type { StepReader } from './step-reader.ts';
import type { StreamProcess } from './stream-process.ts';

/** How an exchange really ended, with or without a result. */
export async function judgeEnding(
  ending: Ending,
  reader: StepReader,
  agy: StreamProcess,
  spec: ConversationSpec,
  stagedFolder: string,
): Promise<Judgement> {
  if (typeof ending === 'string') return {};
  if (AgyError.is(ending)) {
    // agy sometimes leaves out the result of a good turn.
    const isComplete = reader.last === 'answer' && reader.unfinished.length === 0;
    return ending.kind === 'crash' && isComplete && agy.process.child.exitCode === 0 ? {} : { error: ending };
  }
  if (isPlainSuccess(ending, reader)) return {};
  const judgement = judgeResult(ending, reader, await agy.diagnostics(), spec);
  const action = judgement.denied?.[0]?.action;
  if (action?.kind !== 'read' || !isInside(stagedFolder, action.path)) return judgement;
  // The next process has that folder in its workspace.
  const what = 'agy could not read a file that was saved for it';
  return { ...judgement, error: new AgyError({ kind: 'failed', what, needsRestart: true }) };
}

/** What the user would assume of a turn that ended well, and is not so. */
export function looseEnds(reader: StepReader, { stuck, images }: { stuck: Step[]; images: string[] }): string[] {
  const viewed = [...reader.steps.values()].flatMap(({ action, status }) =>
    action.kind === 'read' && status === 'done' ? action.path : [],
  );
  const notices = stuck.map(
    ({ name }) => `agy ended the turn while ${oneLine(name)} was still running. It may never finish.`,
  );
  if (images.some((path) => !viewed.includes(path)))
    notices.push('agy answered without viewing an attached image. Ask it to look at the image.');
  return notices;
}
