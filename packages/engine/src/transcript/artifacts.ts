import { readFileSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { lenient, text } from '../text/lenient.ts';
import { oneLine, plainText } from '../text/plain-text.ts';
import { isConversationId, locate } from './agy-folder.ts';

export interface ListedArtifact {
  name: string;
  path: string;
  summary?: string;
  /** In epoch milliseconds. */
  updatedAt: number;
}

const metadataSchema = z.object({ summary: text, userFacing: lenient(z.boolean()) });

const isArtifactName = (name: string): boolean => /^[^.].*\.md$/i.test(name) && basename(name) === name;

/** The documents that agy has written for the user in a conversation, newest first. */
export async function listArtifacts(agyDir: string, conversationId: string): Promise<ListedArtifact[]> {
  const folder = isConversationId(conversationId) && locate(agyDir, join('brain', conversationId), 'isDirectory');
  const names = folder ? await readdir(folder).catch(() => []) : [];
  const listed = await Promise.all(
    names.map(async (name) => {
      const path = locateArtifact(agyDir, conversationId, name);
      const info = path && (await stat(path).catch(() => undefined));
      if (!path || !info) return [];
      const { summary, userFacing } = readMetadata(agyDir, conversationId, name) ?? {};
      if (userFacing === false) return [];
      return { name, path, summary: summary && oneLine(summary, 300), updatedAt: Math.round(info.mtimeMs) };
    }),
  );
  return listed.flat().sort((a, b) => b.updatedAt - a.updatedAt);
}

export async function readArtifact(agyDir: string, conversationId: string, name: string): Promise<string | undefined> {
  const path = locateArtifact(agyDir, conversationId, name);
  return path ? readFile(path, 'utf8').then(plainText, () => undefined) : undefined;
}

/** A document that agy has just written. It is read at once, so that it keeps its place among the turn's events. */
export function readNewArtifact(
  agyDir: string,
  id: string,
  name: string,
): { text?: string; isForUser: boolean } | undefined {
  if (!isArtifactName(name)) return undefined;
  const path = locateArtifact(agyDir, id, name);
  const text = path && orUndefined(() => readFileSync(path, 'utf8'));
  return { text, isForUser: readMetadata(agyDir, id, name)?.userFacing !== false };
}

function locateArtifact(agyDir: string, id: string, name: string): string | undefined {
  return isConversationId(id) && isArtifactName(name) ? locate(agyDir, join('brain', id, name)) : undefined;
}

function readMetadata(agyDir: string, id: string, name: string): z.infer<typeof metadataSchema> | undefined {
  const path = locate(agyDir, join('brain', id, `${name}.metadata.json`));
  return path ? orUndefined(() => metadataSchema.parse(JSON.parse(readFileSync(path, 'utf8')))) : undefined;
}
