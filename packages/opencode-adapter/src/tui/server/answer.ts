import { splitPrompt, storedOf } from '@opencode-agy/chat';
import {
  describeQuota,
  describeStatus,
  fetchQuota,
  handOver,
  ideApps,
  isConversationId,
  listArtifacts,
  oneLine,
  plainText,
  readArtifact,
  readTranscript,
  resolveAccount,
  resumeCommand,
} from '@opencode-agy/engine';
import * as z from 'zod/mini';
import type { Adapter } from '../../adapter.ts';
import { prewarm } from '../../provider/prewarm.ts';
import type { Answers, ConversationRef, Message, Method, Reply, Subject } from '../protocol.ts';
import { accountOf, chatState } from './chat-state.ts';
import { browse, importHere, link, resumable, unlink } from './conversations.ts';
import { onOpening } from './open-for-tool.ts';
import type { Served } from './serve-tui.ts';
import { statsLines } from './stats-lines.ts';
import { watchOnce } from './watch-once.ts';

const transcriptLength = 50;
/** One message with tens of thousands of conversations would hold up the host for seconds. */
const pageLength = 1000;
const text = z.optional(z.string());
const signalSchema = z.object({
  method: z.custom<Method>((name) => typeof name === 'string' && Object.hasOwn(methods, name)),
  replyTo: text,
  sessionId: text,
  modelId: text,
  place: text,
  name: text,
  offset: z.optional(z.int().check(z.nonnegative())),
  conversation: z.optional(
    z.object({
      id: z.string().check(z.refine(isConversationId)),
      account: z.string(),
      directory: text,
      title: text,
      app: z.optional(z.enum(ideApps)),
    }),
  ),
});

/** Does what the TUI asks. Never throws. */
export async function answer(served: Served, signal: unknown): Promise<Reply> {
  const { data } = signalSchema.safeParse(signal);
  if (!data) return { error: 'The agy plugin did not understand its own TUI. Restart OpenCode.' };
  let reply: Reply;
  try {
    // OpenCode 2 refuses a result with `undefined` in it.
    reply = { answer: JSON.parse(JSON.stringify((await methods[data.method](served, data)) ?? {})) };
  } catch (error) {
    reply = { error: plainText(error instanceof Error ? error.message : String(error)) };
  }
  if (data.replyTo) served.adapter.host?.tellTui({ type: 'reply', replyTo: data.replyTo, reply } satisfies Message);
  return reply;
}

type Result<Name extends Method> = object extends Answers[Name] ? unknown : Answers[Name] | Promise<Answers[Name]>;

const methods: { [Name in Method]: (served: Served, subject: Subject) => Result<Name> } = {
  state: chatState,
  watch(served, subject) {
    watchOnce(served, accountOf(served.adapter, subject));
    return chatState(served, subject);
  },
  prewarm: ({ adapter }, subject) => prewarmFor(adapter, subject),
  async browse(served, { offset = 0 }) {
    const all = offset > 0 && served.listing ? served.listing : await browse(served.adapter);
    served.listing = offset + pageLength < all.length ? all : undefined;
    return { total: all.length, page: all.slice(offset, offset + pageLength) };
  },
  async artifacts({ adapter }, subject) {
    const { id, account } = conversationOf(subject);
    const listed = await listArtifacts(resolveAccount(adapter.options, account).agyDir, id);
    return listed.map((one) => ({ ...one, name: plainText(one.name), summary: one.summary && oneLine(one.summary) }));
  },
  async artifact({ adapter }, subject) {
    const { id, account } = conversationOf(subject);
    const text = await readArtifact(resolveAccount(adapter.options, account).agyDir, id, subject.name ?? '');
    return plainText(text ?? 'This file is gone, or too large to show.');
  },
  stopJobs: ({ adapter }, { sessionId }) => adapter.chats.stopJobs(sessionId),
  async transcript({ adapter }, subject) {
    const { agyDir, id, app } = storedOf(adapter.chats.engine, conversationOf(subject));
    const entries = await readTranscript(agyDir, id, { limit: transcriptLength, app });
    return entries.map((entry) => (entry.role === 'user' ? { ...entry, text: splitPrompt(entry.text).text } : entry));
  },
  async link({ adapter }, subject) {
    const conversation = conversationOf(subject);
    await link(adapter, sessionOf(subject), conversation);
    const account = accountOf(adapter, subject);
    return { otherAccount: account === conversation.account ? undefined : account };
  },
  unlink: ({ adapter }, subject) => unlink(adapter, sessionOf(subject)),
  import: ({ adapter }, subject) => importHere(adapter, conversationOf(subject)),
  stats: ({ adapter }) => statsLines(adapter.chats.engine),
  handOver: ({ adapter }, subject) => handOver(adapter.chats.engine, resumable(adapter, conversationOf(subject))),
  resumeCommand: ({ adapter }, subject) =>
    resumeCommand(adapter.chats.engine, resumable(adapter, conversationOf(subject))),
  status: ({ adapter }, subject) => describeStatus(adapter.chats.engine.limiter(accountOf(adapter, subject)).status()),
  reset: ({ adapter }, subject) => adapter.chats.engine.limiter(accountOf(adapter, subject)).reset(),
  async usage({ adapter }, subject) {
    const account = resolveAccount(adapter.options, accountOf(adapter, subject));
    return describeQuota(await fetchQuota(adapter.chats.engine, account), Date.now());
  },
  opening: (_, subject) => onOpening(sessionOf(subject), subject.place),
};

async function prewarmFor(adapter: Adapter, subject: Subject): Promise<void> {
  const { sessionId, modelId } = subject;
  if (!adapter.options.prewarm || !modelId) return;
  const account = accountOf(adapter, subject);
  // A chat that has its conversation needs only the process.
  if (sessionId && adapter.chats.bindings.read(sessionId).length > 0 && adapter.chats.engine.isWarm(account)) return;
  await prewarm(adapter, modelId.includes('/') ? modelId : `${account}/${modelId}`);
}

function conversationOf({ conversation }: Subject): ConversationRef {
  if (conversation) return conversation;
  throw new Error('This chat has no agy conversation yet.');
}

function sessionOf({ sessionId }: Subject): string {
  if (sessionId) return sessionId;
  throw new Error('No chat is open.');
}
