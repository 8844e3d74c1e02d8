import {
  AgyError,
  type Content,
  type Delivery,
  messageBudget,
  plainText,
  type TurnEnd,
  type TurnRequest,
} from '@opencode-agy/engine';
import { showNotice } from '../provider/notices.ts';
import { workdirFor } from '../provider/workdir.ts';
import { summaryHash } from '../read-call/read-history.ts';
import { memoryOf, type Runtime } from '../runtime.ts';
import type { PartWriter } from '../write-parts/part-writer.ts';
import { withoutOwnLines } from '../write-parts/progress-lines.ts';
import type { Binding } from './bindings.ts';
import type { Chat } from './chat.ts';
import { writeSeed } from './seed.ts';

/**
 * Answers a host's compaction. A conversation of its own writes the summary, so that the chat's never hears the
 * request. The chat's is then compacted by agy, and goes on.
 */
export async function compact(runtime: Runtime, chat: Chat, out: PartWriter, stop: AbortSignal): Promise<void> {
  const { call } = chat;
  const notice = (text: string): void => showNotice(runtime, call.sessionId, out, text);
  const route = chat.route();
  const directory = workdirFor(runtime.options, call.directory, chat.bindings[0]?.directory);
  const base = { route, directory, lane: 'interactive', connectedKey: runtime.connectedKey } as const;

  const content = summaryRequest(chat);
  const written = await runQuietly(
    runtime,
    { ...base, mode: 'plan', plan: () => ({ compose: ({ fit }) => fit(content) }) },
    stop,
  );
  if (written.conversationId) await runtime.engine.release(written.conversationId);
  const summary = plainText(written.text).trim();
  if (written.error || !summary || written.outcome !== 'done') {
    const reason = written.error?.message ?? 'agy wrote no summary.';
    throw new AgyError({
      kind: written.error?.kind ?? 'failed',
      message: `The chat was not compacted, and is as it was. ${reason}`,
    });
  }

  const { binding, swallowed } = conversationInStep(chat, route.account);
  memoryOf(runtime, call.sessionId).swallowed = swallowed.flatMap((message) => message.parts);
  if (binding && call.sessionId) {
    const { sessionId } = call;
    const compacted = { summary: summaryHash(summary), swallowed: swallowed.length > 0 };
    const delivery: Delivery = {
      resume: { id: binding.conversationId, stamp: binding.stamp, required: true },
      compose: () => [{ type: 'text', text: '/compact' }],
      onSent: ({ stamp }) => runtime.bindings.save(sessionId, { ...binding, stamp, compacted, updatedAt: Date.now() }),
    };
    const setup = { mode: 'default', command: true, ...memoryOf(runtime, sessionId).setup } as const;
    const { error } = await runQuietly(runtime, { ...base, ...setup, plan: () => delivery }, stop);
    if (error) notice(`agy could not compact its own copy of the chat. ${error.message}`);
  }
  out.text(summary);
  out.finish({ ...written, usage: { ...written.usage, context: written.usage.output } });
}

function summaryRequest({ history }: Chat): Content[] {
  const last =
    history.entries
      .at(-1)
      ?.parts.map((part) => (part.type === 'text' ? part.text : ''))
      .join('\n') ?? '';
  // OpenCode 1 flattens the chat into its request.
  const end = last.lastIndexOf('</conversation>');
  const flattened = end < 0 ? undefined : { text: withoutOwnLines(last.slice(0, end)), hash: '', replies: [] };
  const task = `${last.slice(end < 0 ? 0 : end + '</conversation>'.length).trim()}\n\nThe conversation is the record above. Use no tools, and answer with the summary alone.`;
  const budget = messageBudget - Buffer.byteLength(task);
  const seed = writeSeed(
    'Below is a chat that is to be summarised.',
    flattened ?? history.summary,
    history.entries.slice(0, -1),
    budget,
  );
  return [{ type: 'text', text: `${seed.text}\n\n${task}` }];
}

/** The conversation that has heard the whole chat, but for the messages that are waiting for their answer. */
function conversationInStep(
  { call, bindings }: Chat,
  account: string,
): { binding?: Binding; swallowed: NonNullable<Chat['call']['pending']> } {
  const { messageIds = [], pending = [] } = call;
  for (const binding of bindings.filter((candidate) => candidate.account === account)) {
    const heard = messageIds.indexOf(binding.lastMessageId ?? '') + 1;
    const swallowed = pending.filter(({ id }) => messageIds.indexOf(id) >= heard);
    if (heard > 0 && heard + swallowed.length === messageIds.length) return { binding, swallowed };
  }
  return { swallowed: pending };
}

/** Runs a turn in which nothing is permitted, and gathers its text. */
async function runQuietly(
  runtime: Runtime,
  request: TurnRequest,
  stop: AbortSignal,
): Promise<TurnEnd & { text: string }> {
  const turn = runtime.engine.start(request);
  const cancel = (): void => turn.cancel();
  stop.addEventListener('abort', cancel);
  if (stop.aborted) cancel();
  let text = '';
  for await (const event of turn) {
    if (event.type === 'text') text += event.text;
    if (event.type === 'notice') runtime.host?.notify(event.text);
    if (event.type === 'permission')
      event.respond({ allow: false, by: 'rule', reason: '', feedback: 'Write the summary from the record alone.' });
    if (event.type === 'question') event.respond(undefined);
    // Text before a step is a remark, and not the summary.
    if (event.type === 'step') text = '';
    if (event.type === 'step' && event.step.status === 'done' && !event.step.internal && !request.command) {
      const error = new AgyError({
        kind: 'forbidden',
        message: `agy ran ${event.step.name} instead of writing a summary.`,
      });
      turn.cancel(error);
      return { ...(await turn.ended), error, text: '' };
    }
  }
  stop.removeEventListener('abort', cancel);
  return { ...(await turn.ended), text };
}
