import { AgyError } from '../errors/agy-error.ts';
import { classify } from '../errors/classify.ts';
import type { Step } from '../events/events.ts';
import { oneLine } from '../text/plain-text.ts';
import type { ConversationSpec } from '../transport/transport.ts';
import { denialError, deniedSteps } from './denial.ts';
import type { StepReader } from './step-reader.ts';
import type { Diagnostics } from './stream-process.ts';
import type { Result } from './wire.ts';

export interface Judgement {
  error?: AgyError;
  denied?: Step[];
  notice?: string;
}

const failureLine = /^(AGY_ERROR:|error:|\[agy\] print timeout|agent executor error:)/i;

/** Whether the steps and the result agree that all went well, so that there is no need to wait for stderr. */
export function isPlainSuccess(result: Result, reader: StepReader): boolean {
  const isAnswered = reader.last === 'answer' && reader.doubtful.length === 0;
  return result.status === 'SUCCESS' && !result.finished_reason && (isAnswered || !!result.structured_output);
}

/** How a turn really ended. `status` is SUCCESS after a denial, and ERROR for ever after one failed turn. */
export function judgeResult(result: Result, reader: StepReader, said: Diagnostics, spec: ConversationSpec): Judgement {
  const complaints = said.lines.filter((line) => failureLine.test(line));
  const explanation = [result.error, ...complaints].filter(Boolean).join('\n');
  if (result.error === 'interrupted' || result.finished_reason === 'interrupted') {
    return {
      error: new AgyError({ kind: 'failed', what: 'agy was interrupted by a signal', fix: 'Ask it to go on.' }),
    };
  }
  const timedOut = result.finished_reason === 'print_timeout' || /print timeout/.test(complaints.join());
  if (timedOut) return { error: classify(explanation || 'print timeout', said.log) };

  const denied = reader.last === 'error' ? [] : deniedSteps(reader.doubtful, result, said.lines);
  if (denied[0]) return { denied, error: denialError(denied[0], spec) };

  const isFirstTurn = result.num_turns <= 1;
  const hasText = result.response.trim() !== '';
  // Text before a step that never ended is a preamble.
  const isAnswered = reader.last === 'answer' && hasText && reader.unfinished.length === 0;
  if (result.structured_output || isAnswered) {
    const isNews = result.error && (reader.stumbled || isFirstTurn);
    return isNews ? { notice: `agy answered, but also reported an error: ${oneLine(explanation, 300)}` } : {};
  }

  const hasEvidence = reader.last === 'error' || complaints.length > 0 || result.finished_reason !== undefined;
  if (result.status === 'SUCCESS')
    return hasEvidence && (reader.last === 'error' || !hasText) ? { error: classify(explanation, said.log) } : {};
  if (hasEvidence || said.exited || isFirstTurn)
    return { error: classify(explanation || `status ${result.status}`, said.log) };
  if (spec.command) return {};
  // Not classified: an old quota error would close a quota that has been reset since.
  const detail = `Its last error, perhaps from an earlier turn: ${oneLine(result.error ?? 'none', 300)}`;
  return {
    error: new AgyError({
      kind: 'failed',
      what: 'agy ended the turn without an answer',
      fix: 'Ask it to go on.',
      detail,
    }),
  };
}
