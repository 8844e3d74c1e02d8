import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { AgyError } from '@opencode-agy/engine';
import { Chat } from '../history/chat.ts';
import { compact } from '../history/compaction.ts';
import { type Call, readCall } from '../read-call/read-call.ts';
import { unsupportedSettings } from '../read-call/warnings.ts';
import { type Runtime, turnsOf } from '../runtime.ts';
import { PartWriter } from '../write-parts/part-writer.ts';
import { ChatTurn } from './chat-turn.ts';
import { titleForCall } from './titles.ts';

/** Answers one `doStream`. The stream exists at once, because OpenCode 2 can stop a call only by cancelling it. */
export function streamCall(
  runtime: Runtime,
  modelId: string,
  request: LanguageModelV3CallOptions,
): ReadableStream<LanguageModelV3StreamPart> {
  const call = readCall(modelId, request, runtime.options, runtime.host);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  let out: PartWriter;
  let turn: ChatTurn | undefined;
  stop.signal.addEventListener('abort', () => turn?.cancel());

  /** Runs a piece of the answer, and ends the stream with the error if it throws. */
  const guarded = async (work: () => Promise<void>): Promise<void> => {
    await work().catch((error) => {
      turn?.cancel();
      out.fail(AgyError.from(error));
    });
    // OpenCode 1 also fires the signal after every normal finish. Other callers can still stop a parked turn with it.
    const isOver = out.finished && (call.hostVersion !== undefined || !turn || !runtime.turns.has(turn));
    if (isOver) request.abortSignal?.removeEventListener('abort', abort);
  };

  return new ReadableStream({
    start(stream) {
      out = new PartWriter(
        stream,
        unsupportedSettings(request, runtime.options.tools !== 'agy'),
        call.hostVersion !== undefined,
      );
      if (request.abortSignal?.aborted) return out.finish({ outcome: 'cancelled' });
      request.abortSignal?.addEventListener('abort', abort);
      return guarded(async () => {
        if (call.kind === 'compaction') return compactChat(runtime, call, out, stop.signal);
        turn = answer(runtime, call, out);
      });
    },
    pull: (stream) =>
      guarded(async () => {
        while (turn && !out.finished && (stream.desiredSize ?? 0) > 0) await turn.advance();
      }),
    cancel() {
      if (!out.finished) abort();
      out.finished = true;
    },
  });
}

/** Continues the turn that is waiting for this call, or starts one. Undefined if the call needs nothing from agy. */
function answer(runtime: Runtime, call: Call, out: PartWriter): ChatTurn | undefined {
  if (call.kind === 'title') {
    out.text(titleForCall(runtime, call));
    return void out.finish();
  }
  if (runtime.problem) throw runtime.problem;
  const chat = new Chat(runtime, call);
  for (const turn of call.kind === 'chat' ? runtime.turns : []) {
    if (turn.isContinuedBy(chat)) {
      turn.continueIn(chat, out);
      return turn;
    }
    if (turn.isParked && call.sessionId && turn.sessionId === call.sessionId) turn.cancel();
  }
  return chat.wantsTurn ? new ChatTurn(runtime, chat, out) : void out.finish();
}

function compactChat(runtime: Runtime, call: Call, out: PartWriter, stop: AbortSignal): Promise<void> {
  if (runtime.problem) throw runtime.problem;
  // A turn that is waiting for the host holds the conversation, and its history is about to be replaced.
  for (const turn of turnsOf(call.sessionId ?? '')) turn.cancel();
  return compact(runtime, new Chat(runtime, call), out, stop);
}
