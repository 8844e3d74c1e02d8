import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Account } from '../accounts/account.ts';
import { AgyError } from '../errors/agy-error.ts';
import { orUndefined } from '../errors/or-undefined.ts';
import type { Action, Content } from '../events/events.ts';
import { isLocked, lock } from '../state/lock.ts';
import { fileName, isInside, realPath } from '../state/paths.ts';
import { day } from '../state/prune.ts';
import { pruneStateFiles, StateFile } from '../state/state-file.ts';
import { cannotStore, takeDiskNotice } from '../state/unsaved.ts';
import { plainText } from '../text/plain-text.ts';
import { countPromptsAfter, transcriptEnd } from '../transcript/count-prompts.ts';
import { type Guest, pathForAgy } from '../wsl/guest.ts';
import { isAgyGuide } from './agy-guides.ts';
import { clearStaged, pruneStaged, readStaged, stageFile } from './staged.ts';

/** agy silently drops everything after about 192,000 bytes, its own wrapping included. */
export const messageBudget = 180_000;
const maxMessageBytes = 20 * 1024 * 1024;
/** The lean agent gets all of a message in its context. This is about a million tokens, which is all that a model holds. */
export const maxLeanBytes = 4 * 1024 * 1024;
const maxAgeMs = 30 * day;
/** What `fit` sends in place of a message. */
const pointer = /^The user's message is too long to show here \((\d+) bytes\)\. Read all of it .*\n(.+)/m;

const recordSchema = z.object({
  /** Names the last message sent, and the process that sent it. */
  stamp: z.optional(z.string()),
  /** The end of agy's transcript just before the last prompt was sent. */
  transcriptEnd: z.optional(z.number()),
  /** It has been opened in agy's own terminal, which may write to it at any time. */
  shared: z.optional(z.boolean()),
});
type ConversationRecord = z.infer<typeof recordSchema>;

/** What every process on this machine has to agree on about a conversation: who writes, who wrote last, its files. */
export class Conversations {
  private readonly writer = randomUUID();
  private sent = 0;

  constructor(readonly stateDir: string) {}

  lock(id: string, options: Parameters<typeof lock>[1]): Promise<() => void> {
    return lock(this.file(id).path, options);
  }

  read(id: string): ConversationRecord | undefined {
    const file = this.file(id);
    const record = file.read();
    if (!record?.stamp || record.stamp.startsWith(this.writer) || isWritable(file.path)) return record;
    // Its writer may have sent more messages, and have been unable to say so.
    return { shared: record.shared };
  }

  /** Whether what this process holds in memory is still the whole conversation. */
  isOurs(record: ConversationRecord | undefined): boolean {
    return record?.stamp?.startsWith(this.writer) === true && !record.shared;
  }

  /**
   * How many prompts agy has stored, from the last that is on record. More than one means that a process went on in
   * the conversation and could not record it. Undefined when there is no telling.
   */
  async countLatestPrompts({ agyDir }: Account, id: string): Promise<number | undefined> {
    const place = this.file(id).read()?.transcriptEnd;
    return place === undefined ? undefined : countPromptsAfter(agyDir, id, place);
  }

  /** For a prompt in our own words, which leaves the stamp as it is. */
  noteFollowUp({ agyDir }: Account, id: string): void {
    const file = this.file(id);
    file.write({ ...file.read(), transcriptEnd: transcriptEnd(agyDir, id) });
  }

  /** `sendingOn` is the account, when a prompt is about to be sent. */
  stamp(id: string, sendingOn?: Account): string {
    if (this.sent === 0) setTimeout(() => this.prune(), 5000).unref();
    const stamp = `${this.writer}:${++this.sent}`;
    const file = this.file(id);
    const record = { ...file.read(), stamp };
    if (sendingOn) record.transcriptEnd = transcriptEnd(sendingOn.agyDir, id);
    if (!file.write(record)) {
      // Other processes must not trust the old stamp, and deleting works on a full disk.
      file.remove();
      file.write(record);
    }
    const staged = this.stagedFolder(id);
    if (existsSync(staged)) orUndefined(() => utimesSync(staged, new Date(), new Date()));
    return stamp;
  }

  /** Says, once, that state is being kept in memory and why. */
  takeDiskNotice(): string | undefined {
    return takeDiskNotice(this.stateDir);
  }

  /** From now on each turn reads the conversation from agy's disk, and lets go of it afterwards. */
  share(id: string): void {
    const file = this.file(id);
    file.write({ ...file.read(), shared: true });
  }

  /** Drops what we keep for a conversation. agy's own copy stays, and so do the files that a turn may be reading. */
  forget(id: string): void {
    const file = this.file(id);
    file.remove();
    if (!isLocked(file.path)) clearStaged(this.stagedFolder(id));
  }

  /** Writes a file for agy to read, outside the project, and returns its path. */
  stage(id: string, extension: string, data: string | Buffer): string {
    try {
      return stageFile(this.stagedFolder(id), extension, data);
    } catch (cause) {
      const fix = 'This message needs a file there, so it was not sent. Correct that, or set the option "stateDir".';
      throw new AgyError({ kind: 'bad-input', what: cannotStore(this.stateDir, cause), fix, cause });
    }
  }

  stagedFolder(id: string): string {
    return join(this.stateDir, 'staged', fileName(id));
  }

  fit(id: string, content: Content[], reserve = 0, guest?: Guest): Content[] {
    const bytes = checkSize(content);
    if (bytes + reserve <= messageBudget) return content;
    const path = this.stage(id, 'txt', content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n'));
    const text = `The user's message is too long to show here (${bytes} bytes). Read all of it from the file below, and then act on it.\n${pathForAgy(path, guest)}`;
    return [{ type: 'text', text }, ...content.filter((part) => part.type !== 'text')];
  }

  /** Undoes `fit`, for showing a prompt from agy's transcript. */
  withStagedText(prompt: string): string {
    return prompt.replace(pointer, (_, bytes, path) => {
      const text = readStaged(join(this.stateDir, 'staged'), path);
      return plainText(text ?? `[A message of ${bytes} bytes, which agy read from a file that is no longer kept.]`);
    });
  }

  /** agy keeps its plans, notes and skills in its own folder, and reads what we stage. None of that is the user's to approve. */
  isInternal(account: Account, id: string, action: Action): boolean {
    if (action.kind !== 'read' && action.kind !== 'edit') return false;
    if (action.kind === 'read' && isAgyGuide(account.agyDir, action.path)) return true;
    const folders = [join(account.agyDir, 'antigravity-cli', 'brain', fileName(id))];
    if (action.kind === 'read') folders.push(this.stagedFolder(id));
    const leadsInto = (folder: string): boolean => isInside(realPath(folder), realPath(action.path));
    return folders.some((folder) => isInside(folder, action.path) && orUndefined(() => leadsInto(folder)));
  }

  private file(id: string): StateFile<ConversationRecord> {
    return new StateFile(join(this.stateDir, 'conversations', `${fileName(id)}.json`), recordSchema);
  }

  private prune(): void {
    void pruneStateFiles(join(this.stateDir, 'conversations'), maxAgeMs, z.strictObject(recordSchema.shape));
    void pruneStaged(join(this.stateDir, 'staged'), maxAgeMs);
  }
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The bytes of text in a message, with a blank line between its parts. Throws past the limit. */
export function checkSize(content: Content[], isLean = false): number {
  let text = 0;
  let images = 0;
  for (const part of content) {
    if (part.type === 'text') text += Buffer.byteLength(part.text) + 2;
    else if (part.type === 'image') images += part.data.length * 0.75;
    else text += Buffer.byteLength(part.name + part.uri) + 2;
  }
  const [bytes, limit] = isLean && text > maxLeanBytes ? [text, maxLeanBytes] : [text + images, maxMessageBytes];
  if (bytes <= limit) return text;
  const message = `This message is ${(bytes / 2 ** 20).toFixed(1)} MB, and the limit is ${limit / 2 ** 20} MB. Nothing was sent. Undo it, save the material as a file in the project, and ask agy to read that.`;
  throw new AgyError({ kind: 'bad-input', message });
}
