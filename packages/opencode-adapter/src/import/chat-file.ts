// A chat in the form that each host's own `export` writes and its `import` reads.
import { randomBytes } from 'node:crypto';
import { providerId } from '../host.ts';

export interface ImportedChat {
  id: string;
  title: string;
  directory: string;
  modelId: string;
  messages: ImportedMessage[];
}

export interface ImportedMessage {
  id: string;
  role: 'user' | 'assistant';
  /** In epoch milliseconds, and later than the message before. */
  at: number;
  parts: { type: 'text' | 'reasoning'; text: string }[];
}

const agent = 'build';
/** The hosts read these as the size of the context, which the next turn reports. */
const unused = { cost: 0, tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } } };

/**
 * The hosts order by id, which begins with the last 48 bits of the time and a counter. Sessions count down. Those bits
 * wrap every two years, so `at` has to be recent.
 */
export function newId(kind: 'ses' | 'msg' | 'prt', at: number, count = 0): string {
  const time = BigInt(at) * 4096n + BigInt(count);
  const head = BigInt.asUintN(48, kind === 'ses' ? ~time : time);
  return `${kind}_${head.toString(16).padStart(12, '0')}${randomBytes(7).toString('hex')}`;
}

export function forOpenCode1({ id: sessionID, title, directory, modelId, messages }: ImportedChat): object {
  const model = { providerID: providerId, modelID: modelId };
  const now = Date.now();
  let parentID = '';
  return {
    info: { id: sessionID, slug: 'agy-import', title, directory, version: '1.0.0', time: timesOf(messages) },
    messages: messages.map(({ id, role, at, parts }) => {
      if (role === 'user') parentID = id;
      const answer = { ...model, ...unused, parentID, mode: agent, path: { cwd: directory, root: directory } };
      const own = role === 'user' ? { model, time: { created: at } } : { ...answer, ...finished(at) };
      return {
        info: { id, sessionID, role, agent, ...own },
        parts: parts.map((part, place) => ({
          ...{ id: newId('prt', now, place), sessionID, messageID: id, ...part },
          time: { start: at, end: at },
        })),
      };
    }),
  };
}

export function forOpenCode2({ id: sessionId, title, directory, modelId, messages }: ImportedChat): object {
  const model = { providerID: providerId, id: modelId };
  // The host works the project out from the location.
  const place = { projectID: 'global', location: { directory } };
  return {
    info: { id: sessionId, title, agent, model, ...place, ...unused, time: timesOf(messages) },
    messages: messages.flatMap(({ id, role: type, at, parts }): object[] =>
      type === 'user'
        ? [{ id, type, text: parts[0]?.text, time: { created: at } }]
        : [
            { id, type, agent, model, content: parts, ...finished(at) },
            // Without this mark the host takes the whole chat for one turn, and times the next answer from its start.
            { id: `${id}0`, type: 'idle', outcome: 'succeeded', time: { created: at } },
          ],
    ),
  };
}

const finished = (at: number): object => ({ finish: 'stop', time: { created: at, completed: at } });

/** It counts as just used, so that it heads the host's list and `--continue` finds it. */
const timesOf = ([first]: ImportedMessage[]): object => ({ created: first?.at, updated: Date.now() });
