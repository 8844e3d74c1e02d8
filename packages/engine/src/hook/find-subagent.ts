import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { lenient, text } from '../text/lenient.ts';
import { isConversationId, locate } from '../transcript/agy-folder.ts';

export interface Subagent {
  /** Its own conversation's. */
  id: string;
  role: string;
  /** The conversation that started it, which may be a subagent too. */
  parentId: string;
}

const link = z.object({ subagentDescriptor: lenient(z.object({ role: text, typeName: text })) });
const roster = z.object({ members: z.record(z.string(), lenient(z.object({ conversation_id: text }))) });

/** Looks for a subagent among a conversation's descendants. Only a parent's folder says who belongs to it. */
export function findSubagent(agyDir: string, rootId: string, id: string): Subagent | undefined {
  const family = new Set([rootId]);
  for (const parentId of family) {
    for (const [child, role] of childrenOf(agyDir, parentId)) {
      if (child === id) return { id, role: role(), parentId };
      if (isConversationId(child)) family.add(child);
    }
  }
  return undefined;
}

/** Subagents have a file each, and a swarm's workers share one. */
function* childrenOf(agyDir: string, parentId: string): Generator<[id: string, role: () => string]> {
  const generated = join('brain', parentId, '.system_generated');
  const read = <T>(schema: z.ZodMiniType<T>, ...names: string[]): T | undefined => {
    const path = locate(agyDir, join(generated, ...names));
    return path ? orUndefined(() => schema.parse(JSON.parse(readFileSync(path, 'utf8')))) : undefined;
  };
  const links = locate(agyDir, join(generated, 'subagents'), 'isDirectory');
  for (const name of (links && orUndefined(() => readdirSync(links))) || []) {
    const role = (): string => {
      const descriptor = read(link, 'subagents', name)?.subagentDescriptor;
      return descriptor?.role || descriptor?.typeName || 'subagent';
    };
    if (name.endsWith('.json')) yield [name.slice(0, -'.json'.length), role];
  }
  for (const [name, member] of Object.entries(read(roster, 'swarm', 'members.json')?.members ?? {})) {
    if (member?.conversation_id) yield [member.conversation_id, () => name];
  }
}
