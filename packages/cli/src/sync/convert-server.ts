import { isAbsolute, resolve } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import type { HostServer } from '@opencode-agy/opencode-adapter';
import * as z from 'zod/mini';
import { ConfigFile } from '../config/config-file.ts';
import type { Skipped } from './wanted.ts';

export interface Server {
  /** As agy's config has it. */
  entry: Record<string, string | string[] | Record<string, string>>;
  /** What it runs or calls, without anything that may be secret. */
  summary: string;
  /** The names of the values that may be secret. */
  secrets: string[];
  /** The project whose config it is from. */
  project?: string;
}

const pairs = z.optional(z.record(z.string(), z.string()));
const schema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('local'),
    command: z.tuple([z.string().check(z.minLength(1))], z.string()),
    environment: pairs,
    cwd: z.optional(z.string()),
  }),
  z.object({
    type: z.literal('remote'),
    url: z.string().check(z.refine((url) => /^https?:/i.test(url) && URL.canParse(url))),
    headers: pairs,
    oauth: z.optional(z.unknown()),
  }),
]);

const looksSecret = /key|token|secret|pass|pwd|auth|credential|bearer|^-p.|:\/\/[^/]*@|\w{24}/i;

/** One of OpenCode's servers in agy's terms, or why there is none. */
export function convertServer(server: HostServer, project?: string): Server | Skipped {
  const { name } = server;
  const unset = variablesIn(server).find(
    (variable) => variable.startsWith('{env:') && !(variable.slice(5, -1) in process.env),
  );
  if (unset) return { name, reason: `it uses ${unset}, which is not set here`, keepsCopy: true };
  const { data, error } = schema.safeParse(server.entry);
  if (!data) {
    const reason = `its "${error.issues[0]?.path.join('.')}" in ${server.places.at(-1)?.source.path} is missing or not valid`;
    return { name, reason, keepsCopy: true };
  }
  if (data.type === 'remote') {
    const { url, headers = {}, oauth } = data;
    const { origin, pathname, search, username } = new URL(url);
    if (oauth) return { name, reason: 'it signs in with OAuth, and only OpenCode has those tokens' };
    if (/\/sse\/?$/.test(pathname)) return { name, reason: 'it speaks SSE, which agy does not' };
    const isSecret = search || username || looksSecret.test(pathname) || variablesIn(server, 'url').length > 0;
    const secrets = [...(isSecret ? ['its URL'] : []), ...Object.keys(headers)];
    return { entry: { serverUrl: url, ...(data.headers && { headers }) }, summary: origin, secrets, project };
  }
  const { environment: env = {}, cwd: given } = data;
  const [command, ...args] = data.command;
  if (given && !project && !isAbsolute(given))
    return { name, reason: `its "cwd" starts at whichever project is open, which agy's config cannot say` };
  // In another project, a relative path in its command would run that project's file.
  const cwd = project ? resolve(project, given ?? '.') : given;
  const isSecret = args.some((arg) => looksSecret.test(arg)) || variablesIn(server, 'command').length > 0;
  return {
    entry: { command, args, ...(data.environment && { env }), ...(cwd && { cwd }) },
    summary: isSecret ? `${command} …` : data.command.join(' '),
    secrets: [...(isSecret ? ['its arguments'] : []), ...Object.keys(env)],
    project,
  };
}

/** The `{env:…}` and `{file:…}` that a server's entry, or one key of it, is written with. */
const variablesIn = ({ places }: HostServer, ...keys: string[]): string[] =>
  places.flatMap(({ source, path }) => {
    const written = orUndefined(() => new ConfigFile(source).textAt([...path, ...keys])) ?? '';
    return written.replace(/^\s*\/\/.*/gm, '').match(/\{(env|file):[^}]+\}/g) ?? [];
  });
