import {
  describeQuota,
  describeStatus,
  fetchQuota,
  handOver,
  isConversationId,
  plainText,
  readTranscript,
  resolveAccount,
  resumeCommand,
} from '@opencode-agy/engine';
import * as z from 'zod/mini';
import { prewarm } from '../../provider/prewarm.ts';
import type { Runtime } from '../../runtime.ts';
import type { Answers, ConversationRef, Message, Method, Reply, Subject } from '../protocol.ts';
import { accountOf, chatState } from './chat-state.ts';
import { browse, link, resumable, unlink } from './conversations.ts';
import { onOpening } from './open-for-tool.ts';
import type { Served } from './serve-tui.ts';
import { watchOnce } from './watch-once.ts';

const transcriptLength = 50;
const text = z.optional(z.string());
const signalSchema = z.object({
  method: z.custom<Method>((name) => typeof name === 'string' && Object.hasOwn(methods, name)),
  replyTo: text,
  sessionId: text,
  modelId: text,
  place: text,
  conversation: z.optional(
    z.object({ id: z.string().check(z.refine(isConversationId)), account: z.string(), directory: text }),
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
  if (data.replyTo) served.runtime.host?.tellTui({ type: 'reply', replyTo: data.replyTo, reply } satisfies Message);
  return reply;
}

type Result<Name extends Method> = object extends Answers[Name] ? unknown : Answers[Name] | Promise<Answers[Name]>;

const methods: { [Name in Method]: (served: Served, subject: Subject) => Result<Name> } = {
  state: chatState,
  watch(served, subject) {
    watchOnce(served, accountOf(served.runtime, subject));
    return chatState(served, subject);
  },
  prewarm: ({ runtime }, subject) => prewarmFor(runtime, subject),
  browse: ({ runtime }) => browse(runtime),
  transcript({ runtime }, subject) {
    const { id, account } = conversationOf(subject);
    return readTranscript(resolveAccount(runtime.options, account).agyDir, id, { limit: transcriptLength });
  },
  link({ runtime }, subject) {
    const conversation = conversationOf(subject);
    link(runtime, sessionOf(subject), conversation);
    const account = accountOf(runtime, subject);
    return { otherAccount: account === conversation.account ? undefined : account };
  },
  unlink: ({ runtime }, subject) => unlink(runtime, sessionOf(subject)),
  handOver: ({ runtime }, subject) => handOver(runtime.engine, resumable(runtime, conversationOf(subject))),
  resumeCommand: ({ runtime }, subject) => resumeCommand(runtime.engine, resumable(runtime, conversationOf(subject))),
  status: ({ runtime }, subject) => describeStatus(runtime.engine.limiter(accountOf(runtime, subject)).status()),
  reset: ({ runtime }, subject) => runtime.engine.limiter(accountOf(runtime, subject)).reset(),
  async usage({ runtime }, subject) {
    const account = resolveAccount(runtime.options, accountOf(runtime, subject));
    return describeQuota(await fetchQuota(runtime.engine, account), Date.now());
  },
  opening: (_, subject) => onOpening(sessionOf(subject), subject.place),
};

async function prewarmFor(runtime: Runtime, subject: Subject): Promise<void> {
  const { sessionId, modelId } = subject;
  if (!runtime.options.prewarm || !modelId) return;
  const account = accountOf(runtime, subject);
  // A chat that has its conversation needs only the process.
  if (sessionId && runtime.bindings.read(sessionId).length > 0 && runtime.engine.isWarm(account)) return;
  await prewarm(runtime, modelId.includes('/') ? modelId : `${account}/${modelId}`);
}

function conversationOf({ conversation }: Subject): ConversationRef {
  if (conversation) return conversation;
  throw new Error('This chat has no agy conversation yet.');
}

function sessionOf({ sessionId }: Subject): string {
  if (sessionId) return sessionId;
  throw new Error('No chat is open.');
}
