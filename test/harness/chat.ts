import type { Driver, Message, Permission, Question, Reply, Selection, SendOptions } from './driver.ts';
import { contains, until } from './until.ts';

export interface Chat {
  id: string;
  /** Resolves when the chat is idle again, with all that was answered after this message. When busy, it steers. */
  send(text: string, options?: SendOptions): Promise<Reply>;
  /** Waits for text or reasoning that has streamed since the last `send` or `command`. */
  streamed(wanted: string | RegExp): Promise<void>;
  idle(): Promise<void>;
  stop(): Promise<void>;
  /** Takes back the last user message. */
  undo(): Promise<void>;
  fork(): Promise<Chat>;
  /** Gives the summary. */
  compact(): Promise<Reply>;
  /** The user's `!command`. */
  shell(command: string): Promise<void>;
  /** The user's `/name args`. It rejects when a plugin's hook throws. */
  command(name: string, args?: string): Promise<Reply>;
  title(): Promise<string | undefined>;
  rename(title: string): Promise<void>;
  /** What is on the screen, with one message for each step of the assistant. */
  messages(): Promise<Message[]>;
  children(): Promise<Chat[]>;
  pendingPermissions(): Promise<Permission[]>;
  nextPermission(): Promise<Permission>;
  nextQuestion(): Promise<Question>;
}

export interface ChatContext {
  driver: Driver;
  directory: string;
  /** The text that has streamed, by chat id. */
  streams: Map<string, string>;
}

export function openChat(context: ChatContext, id: string, initial: Selection): Chat {
  const { driver, directory, streams } = context;
  const host = driver.chat(id, directory);
  let selection = initial;
  let submitted: Promise<unknown> = Promise.resolve();

  /** Submits in the order of the calls, even when a test awaits none of them, and gives the ids that came before. */
  function submit(action: () => Promise<void>): Promise<Set<string>> {
    streams.delete(id);
    const earlier = submitted.then(async () => {
      const ids = new Set((await host.messages()).map((message) => message.id));
      await action();
      return ids;
    });
    submitted = earlier.catch(() => {});
    return earlier;
  }

  function turn(role: Message['role'], action: () => Promise<void>, text?: string): Promise<Reply> {
    const reply = submit(action).then(async (earlier) => {
      await host.idle();
      const added = (await host.messages()).filter((message) => !earlier.has(message.id));
      // What precedes the user's message answers an earlier one.
      const start = added.findIndex((message) => message.role === 'user' && message.text === text) + 1;
      return gather(added.slice(start).filter((message) => message.role === role || message.error));
    });
    // A test that ends the server in mid-turn never awaits the reply.
    reply.catch(() => {});
    return reply;
  }

  return {
    id,
    send(text, { files, mentions, queue, ...picked } = {}) {
      selection = { ...selection, ...(picked.model && { variant: undefined }), ...picked };
      const options = { ...selection, files, mentions, queue };
      return turn('assistant', () => host.submit(text, options), text);
    },
    async streamed(wanted) {
      const soFar = () => streams.get(id) ?? '';
      await until(
        () => `${wanted} to stream; got ${JSON.stringify(soFar())}`,
        () => contains(soFar(), wanted),
      );
    },
    idle: host.idle,
    async stop() {
      await host.stop();
      await host.idle();
    },
    async undo() {
      const last = (await host.messages()).findLast((message) => message.role === 'user');
      if (!last) throw new Error('The chat has no user message to undo.');
      await host.revert(last.id);
    },
    fork: async () => openChat(context, await host.fork(), selection),
    compact: () => turn('summary', () => host.compact(selection)),
    shell: (command) => host.shell(command, selection),
    command: (name, args = '') => turn('assistant', () => host.command(name, args, selection)),
    title: host.title,
    rename: host.rename,
    messages: host.messages,
    children: async () => (await host.children()).map((child) => openChat(context, child, {})),
    pendingPermissions: host.permissions,
    nextPermission: () => until('a permission prompt', async () => (await host.permissions())[0]),
    nextQuestion: () => until('a question', async () => (await host.questions())[0]),
  };
}

function gather(steps: Message[]): Reply {
  const join = (field: 'text' | 'reasoning') => steps.flatMap((step) => step[field] || []).join('\n');
  return {
    text: join('text'),
    reasoning: join('reasoning'),
    tools: steps.flatMap((step) => step.tools),
    error: steps.findLast((step) => step.error)?.error,
    tokens: steps.findLast(({ tokens }) => tokens && tokens.input + tokens.output + tokens.cache.read > 0)?.tokens,
  };
}
