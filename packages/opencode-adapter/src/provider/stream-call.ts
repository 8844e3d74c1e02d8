import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { type ChatRequest, checkCallOptions } from '@opencode-agy/chat';
import { AgyError } from '@opencode-agy/engine';
import type { Adapter } from '../adapter.ts';
import { type Call, readCall } from '../read-call/read-call.ts';
import { readCompaction } from '../read-call/read-compaction.ts';
import { readRequest, toolsOption } from '../read-call/read-request.ts';
import { unsupportedSettings } from '../read-call/warnings.ts';
import { PartWriter } from '../write-parts/part-writer.ts';
import { writeResponse } from '../write-parts/write-response.ts';
import { chooseEffort } from './choose-effort.ts';
import { clientFor, policyFor } from './host-client.ts';
import { setupNotices } from './setup-notices.ts';
import { titleForCall } from './titles.ts';

/** Answers one `doStream`. The stream exists at once, because OpenCode 2 can stop a call only by cancelling it. */
export function streamCall(
  adapter: Adapter,
  modelId: string,
  given: LanguageModelV3CallOptions,
): ReadableStream<LanguageModelV3StreamPart> {
  const { options, host } = adapter;
  const call = readCall(modelId, given, options, host);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  let out: PartWriter;
  let steps: AsyncGenerator<void>;
  return new ReadableStream(
    {
      start(stream) {
        out = new PartWriter(stream, {
          warnings: unsupportedSettings(given, toolsOption(adapter, call) !== 'agy'),
          inOpenCode: call.hostVersion !== undefined,
          notify: (text) => host?.notify(text, call.sessionId),
        });
        if (given.abortSignal?.aborted) return out.finish({ outcome: 'cancelled' });
        given.abortSignal?.addEventListener('abort', abort);
        steps = answer(adapter, call, out, stop.signal);
      },
      async pull(stream) {
        try {
          while (!out.finished && (stream.desiredSize ?? 0) > 0) if ((await steps.next()).done) out.finish();
        } catch (error) {
          abort();
          out.fail(AgyError.from(error));
        }
        // OpenCode 1 also fires the signal after every normal finish. Other callers can still stop a paused turn with it.
        if (out.finished && (call.hostVersion !== undefined || !out.calledHost))
          given.abortSignal?.removeEventListener('abort', abort);
      },
      cancel() {
        if (out.finished) return;
        out.finished = true;
        abort();
        void steps.return(undefined);
      },
      // With the opening part in it, the stream still has room, so the answer starts before anybody reads.
    },
    { highWaterMark: 2 },
  );
}

/** Writes the answer to `out`, and yields each time that it has written something. */
async function* answer(adapter: Adapter, call: Call, out: PartWriter, signal: AbortSignal): AsyncGenerator<void> {
  if (call.kind === 'title') return out.text(titleForCall(adapter, call));
  const { outputs } = adapter.sessions;
  const output = call.kind === 'chat' && outputs.get(call.sessionId ?? '');
  if (output) {
    outputs.delete(call.sessionId ?? '');
    if (output.hasFailed) throw new AgyError({ kind: 'failed', message: output.text });
    return out.text(output.text);
  }
  if (adapter.problem) throw adapter.problem;
  if (call.callOptions) checkCallOptions(call.callOptions, 'providerOptions.agy');
  const { chats, options, host } = adapter;
  for (const text of await setupNotices(adapter, call)) out.notice(text);
  const request: ChatRequest = {
    ...readRequest(adapter, call, (text) => out.notice(text)),
    ...{ policy: policyFor(adapter, call), client: clientFor(adapter, call), signal },
  };
  const { hostVersion, kind } = call;
  if (!hostVersion) Object.assign(request, await chooseEffort(adapter, call, (warning) => out.warn(warning)));
  const tools = call.mayCallTools ? call.tools.map(({ name }) => ({ name })) : [];
  const screen = {
    hostVersion,
    tools,
    toolCards: options.toolCards,
    hasPlugin: host !== undefined,
    contextLimit: call.contextLimit,
  };
  if (kind !== 'compaction') return yield* writeResponse(chats.send(request), out, screen);
  const { history, ask } = readCompaction(request.history);
  const compaction = { ask, waiting: call.pending ?? [], notice: (text: string) => out.notice(text) };
  const { summary, end } = await chats.compact({ ...request, history }, compaction);
  out.text(summary);
  out.finish({ ...end, usage: { ...end.usage, context: end.usage.output } });
}
