import { join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import { day, type Engine, fileName, pruneStateFiles, StateFile, stateFilesIn } from '@opencode-agy/engine';
import { LRUCache } from 'lru-cache';
import * as z from 'zod/mini';

const maxBindings = 3;
const maxAgeMs = 30 * day;

const bindingSchema = z.object({
  conversationId: z.string(),
  account: z.string(),
  model: z.optional(z.string()),
  directory: z.string(),
  updatedAt: z.number(),
  /** One for each user message that the conversation has heard, in order. */
  hashes: z.array(z.string()),
  /** The engine's stamp for the last of them. */
  stamp: z.optional(z.string()),
  /** The host's id for the last of them. An undo removes it, even when the same words are sent again. */
  lastMessageId: z.optional(z.string()),
  /** The hash of the compaction summary that `hashes` follow. */
  summary: z.optional(z.string()),
  /** A compaction that the next request will start with, and whether it hides a message that agy has not heard. */
  compacted: z.optional(z.object({ summary: z.string(), hidesMessage: z.boolean() })),
  /** The hashes, one of which the answers on the screen must have. Missing where they cannot change. */
  answers: z.optional(z.array(z.string())),
  /** It runs the lean agent, which is fixed when a conversation starts. */
  lean: z.optional(z.boolean()),
  /** The user chose this conversation for the chat, whatever is on the screen. */
  linked: z.optional(z.boolean()),
  /** The account came from the model id, or from a fallback, and so does not hold for the chat's other models. */
  isAccountTemporary: z.optional(z.boolean()),
});

/** Ties a chat to an agy conversation. */
export type Binding = z.infer<typeof bindingSchema>;

/** Version 0.1.0 stored two fields under other names. */
function renameFields(stored: unknown): unknown {
  const { borrowed, compacted } = Object(stored);
  if (borrowed === undefined && compacted?.swallowed === undefined) return stored;
  const renamed = compacted && { summary: compacted.summary, hidesMessage: compacted.swallowed };
  return { ...Object(stored), isAccountTemporary: borrowed, compacted: renamed };
}

const fileSchema = z.array(z.pipe(z.transform(renameFields), bindingSchema));

const readCurrent = (file: StateFile<Binding[]>): Binding[] =>
  (file.read() ?? []).filter((binding) => Date.now() - binding.updatedAt < maxAgeMs);

/** One small file for each chat, so that a turn's cost does not grow with the number of chats. */
export class Bindings {
  private readonly folder: string;
  /** Those of the latest chats, since a file that is kept knows its own last write. */
  private readonly files = new LRUCache<string, StateFile<Binding[]>>({
    max: 64,
    memoMethod: (chat) => new StateFile(join(this.folder, `${fileName(chat)}.json`), fileSchema),
  });
  private pruning?: NodeJS.Timeout;

  constructor(private readonly engine: Engine) {
    this.folder = join(engine.config.stateDir, 'bindings');
  }

  /** Newest first. */
  read(chat: string): Binding[] {
    return readCurrent(this.files.memo(chat));
  }

  /** Whether the chat has ever had a binding, even if it has none now. */
  knows(chat: string): boolean {
    return this.files.memo(chat).exists();
  }

  save(chat: string, binding: Binding): void {
    const file = this.files.memo(chat);
    this.putFirst(file, binding, readCurrent(file));
  }

  /** Adds to a binding, unless another turn has written to its conversation since. */
  amend(chat: string, { conversationId, stamp }: Binding, change: Partial<Binding>): void {
    const file = this.files.memo(chat);
    const all = readCurrent(file);
    const stored = all.find((binding) => binding.conversationId === conversationId && binding.stamp === stamp);
    if (stored) this.putFirst(file, { ...stored, ...change }, all);
  }

  /** For a chat that is known by its content, and so gets a new name with each turn. */
  drop(chat: string, { conversationId }: Binding): void {
    const others = this.read(chat).filter((binding) => binding.conversationId !== conversationId);
    if (others.length > 0) this.replace(chat, others);
    else this.files.memo(chat).remove();
  }

  /** Those of every chat, by conversation id. */
  async all(): Promise<Map<string, Binding>> {
    const all = new Map<string, Binding>();
    for (const [count, path] of stateFilesIn(this.folder).entries()) {
      if (count % 200 === 199) await nextTick();
      for (const binding of new StateFile(path, fileSchema).read() ?? []) all.set(binding.conversationId, binding);
    }
    return all;
  }

  replace(chat: string, bindings: Binding[]): void {
    this.files.memo(chat).write(bindings);
  }

  private putFirst(file: StateFile<Binding[]>, binding: Binding, stored: Binding[]): void {
    const others = stored.filter(({ conversationId }) => conversationId !== binding.conversationId);
    file.write([binding, ...others].slice(0, maxBindings));
    for (const { conversationId } of others.slice(maxBindings - 1)) this.engine.conversations.forget(conversationId);
    this.pruning ??= setTimeout(() => pruneStateFiles(this.folder, maxAgeMs, fileSchema), 5000).unref();
  }
}
