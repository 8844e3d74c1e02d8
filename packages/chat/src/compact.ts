import { AgyError, type Engine, messageBudget, plainText, type TurnEnd } from '@opencode-agy/engine';
import { unallowedFiles } from './admit-project.ts';
import type { Chat, ChatParts } from './chat.ts';
import type { Binding } from './history/bindings.ts';
import { hashSummary } from './history/hashes.ts';
import type { Part } from './history/history.ts';
import { allItems, inParts } from './history/record.ts';
import type { Policy } from './policy.ts';
import { runTask, type Task } from './run-task.ts';
import { workdirFor } from './workdir.ts';

export interface Compaction {
  /** What the client wants of the summary. The request's history is what is to be summarised. */
  ask: string;
  /** The messages at the end that have no answer yet, which the client will take off the screen with the rest. */
  waiting: { id: string; parts: Part[] }[];
  notice(text: string): void;
}

type Base = Pick<Task, 'route' | 'directory' | 'author' | 'connectedKey' | 'signal' | 'onEvent' | 'policy'>;

const noTools: Policy = {
  decide: async () => ({
    allow: false,
    by: 'rule',
    reason: 'a summary needs no tools',
    feedback: 'Write the summary from the record alone.',
  }),
  objectTo: async ({ name }) =>
    new AgyError({ kind: 'forbidden', what: `agy ran ${name} instead of writing a summary` }),
};

/**
 * A conversation of its own writes the summary, so that the chat's never hears the request. The chat's is then
 * compacted by agy, and goes on.
 */
export async function compact(
  { engine, options, bindings }: ChatParts & { engine: Engine },
  chat: Chat,
  { ask, waiting, notice }: Compaction,
): Promise<{ summary: string; end: TurnEnd }> {
  const { id, directory, author, connectedKey, signal } = chat.request;
  const base: Base = {
    ...{ route: chat.route, author, connectedKey, signal, policy: noTools },
    directory: workdirFor(options, directory, { previous: chat.bindings[0]?.directory, notice }),
    onEvent: (event) => event.type === 'notice' && !event.standing && notice(event.text),
  };
  // Nobody can be asked about a project's hooks during a compaction, and a summary needs no project.
  const isAdmitted = unallowedFiles(options, base.directory).length === 0;
  if (!isAdmitted) base.directory = workdirFor({ ...options, workdirMode: 'scratch' }, directory);
  const written = await summarise(engine, base, prompts(chat, ask));
  const { binding, unheard } = conversationInStep(chat, waiting);
  chat.memory.unheard = unheard.flatMap((message) => message.parts);
  if (!binding || id === undefined || !isAdmitted) return written;
  const compacted = { summary: hashSummary(written.summary), hidesMessage: unheard.length > 0 };
  const { end } = await runTask(engine, {
    ...base,
    ...chat.memory.setup,
    ...{ prompt: '/compact', command: true, mode: 'default' },
    conversation: { id: binding.conversationId, stamp: binding.stamp },
    onSent: ({ stamp }) => bindings.save(id, { ...binding, stamp, compacted, updatedAt: Date.now() }),
  });
  if (end.error) notice(`agy could not compact its own copy of the chat. ${end.error.message}`);
  return written;
}

/** A chat that is longer than one message to agy goes in several. */
function prompts({ request: { history } }: Chat, ask: string): string[] {
  const task = `${ask}\n\nThe conversation is the record above. Use no tools, and answer with the summary alone.`;
  const lead = (part: number, parts: number): string =>
    `Below is ${parts > 1 ? `part ${part} of ${parts} of ` : ''}a chat that is to be summarised.`;
  const parts = inParts(lead, allItems(history.summary, history.entries), messageBudget - Buffer.byteLength(task));
  const wait = 'More follows. Use no tools, and answer only: ok';
  return parts.map((part, place) => `${part}\n\n${place < parts.length - 1 ? wait : task}`);
}

async function summarise(engine: Engine, base: Base, prompts: string[]): Promise<{ summary: string; end: TurnEnd }> {
  let last: { summary: string; end: TurnEnd } | undefined;
  for (const prompt of prompts) {
    const { conversationId: id, account = base.route.account } = last?.end ?? {};
    // After a fallback the conversation is on another account.
    const route = account === base.route.account ? base.route : { ...base.route, account, model: last?.end.model };
    const { end, passages } = await runTask(engine, {
      ...base,
      route,
      prompt,
      mode: 'plan',
      conversation: id ? { id } : undefined,
    });
    // Text before a step is a remark, and not the summary.
    last = { end, summary: plainText(passages.at(-1) ?? '') };
    if (end.outcome !== 'done') break;
  }
  if (last?.end.conversationId) await engine.release(last.end.conversationId);
  if (last?.end.outcome === 'done' && last.summary) return last;
  const error = last?.end.error;
  const what = 'The chat was not compacted, and is as it was';
  throw new AgyError({ kind: error?.kind ?? 'failed', what, detail: error?.message ?? 'agy wrote no summary.' });
}

/** The conversation that has heard the whole chat, but for the messages that are waiting for their answer. */
function conversationInStep(
  { request, bindings, route }: Chat,
  waiting: Compaction['waiting'],
): { binding?: Binding; unheard: Compaction['waiting'] } {
  const { messageIds = [] } = request.history;
  for (const binding of bindings.filter(({ account }) => account === route.account)) {
    const heard = messageIds.indexOf(binding.lastMessageId ?? '') + 1;
    const unheard = waiting.filter(({ id }) => messageIds.indexOf(id) >= heard);
    if (heard > 0 && heard + unheard.length === messageIds.length) return { binding, unheard };
  }
  return { unheard: waiting };
}
