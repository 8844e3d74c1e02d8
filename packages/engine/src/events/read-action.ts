import { resolve } from 'node:path';
import { underFolder } from '../state/paths.ts';
import type { Guest } from '../wsl/guest.ts';
import type { Action } from './events.ts';

/** What ACP says of any tool call, whether or not it names the tool. */
export interface Description {
  kind?: string;
  title?: string;
  locations?: { path: string }[];
}

/** Both generations of agy's tool names. */
const kinds = new Map(
  Object.entries({
    execute: ['run_command'],
    edit: ['write_file', 'edit_file', 'write_to_file', 'replace_file_content', 'multi_replace_file_content'],
    read: ['read_file', 'view_file', 'list_dir'],
    search: ['grep_search', 'find_by_name'],
    fetch: ['read_url_content'],
    'web-search': ['search_web'],
    subagent: ['invoke_subagent'],
    timer: ['schedule'],
    bookkeeping: ['ask_question', 'update_steps', 'send_message', 'command_status', 'finish'],
    manage: ['manage_task', 'manage_subagents'],
  }).flatMap(([kind, names]) => names.map((name) => [name, kind])),
);

/** Not `send_input`, which types into a running program. */
const harmlessManaging = ['list', 'status', 'kill'];

/** What a tool call does. Anything that is not fully understood is `other`, which always asks. */
export function readAction(
  name: string | undefined,
  input: Record<string, unknown>,
  directory: string,
  description: Description = {},
  guest?: Guest,
): Action {
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => input[key]).find((value) => typeof value === 'string');
  const given =
    text('Path', 'AbsolutePath', 'TargetFile', 'DirectoryPath', 'SearchPath', 'SearchDirectory') ??
    onlyLocation(description);
  const path = given ? fileAt(directory, given, guest) : undefined;
  // With no name, the title is all that says what is run or looked for.
  const title = name === undefined ? description.title : undefined;

  switch (kindOf(name, description)) {
    case 'execute': {
      const [command, cwd] = [text('CommandLine', 'command') ?? title, text('Cwd')];
      if (!command) break;
      const folder = cwd ? (guest?.resolve(directory, cwd) ?? underFolder(directory, cwd)) : undefined;
      return { kind: 'command', command, directory: folder, ...(input.IsDaemon === true && { isDaemon: true }) };
    }
    case 'edit':
    case 'delete': {
      const newText = text('Replacement', 'ReplacementContent', 'Content', 'CodeContent');
      if (path) return { kind: 'edit', path, oldText: text('Target', 'TargetContent'), newText };
      break;
    }
    case 'read':
      if (path) return { kind: 'read', path };
      break;
    case 'search': {
      const pattern = text('Query', 'Pattern') ?? title;
      if (pattern !== undefined) return { kind: 'search', pattern, path };
      break;
    }
    case 'fetch': {
      const url = text('Url', 'URL');
      if (url) return { kind: 'fetch', url };
      break;
    }
    case 'web-search':
      return { kind: 'web-search', query: text('query', 'Query') ?? '' };
    case 'subagent': {
      const [type = 'self', prompt] = [text('TypeName', 'type_name'), text('Prompt', 'initial_prompt')];
      if (prompt !== undefined) return { kind: 'subagent', type, role: text('Role', 'role') ?? type, prompt };
      break;
    }
    case 'timer':
      return { kind: 'timer', prompt: text('Prompt') ?? '' };
    case 'manage':
      if (harmlessManaging.includes(text('Action') ?? '')) return { kind: 'bookkeeping' };
      break;
    case 'bookkeeping':
      return { kind: 'bookkeeping' };
  }
  return { kind: 'other' };
}

/** The file that agy means by a path. Like agy, this removes `..` as text, before any link is followed. */
export const fileAt = (directory: string, path: string, guest?: Guest): string =>
  guest?.resolve(directory, path) ?? resolve(directory, path);

function kindOf(name: string | undefined, { kind, title }: Description): string | undefined {
  const known = name === undefined ? undefined : kinds.get(name);
  // An MCP server chooses its own parameter names, and a tool of one from a config file comes as `execute`.
  if (name?.startsWith('mcp_') || (title?.startsWith('MCP Tool ') && known !== 'execute')) return undefined;
  if (known) return known;
  if (kind === 'execute') return name === undefined ? kind : undefined;
  return ['edit', 'delete', 'read', 'search', 'fetch'].find((plain) => plain === kind);
}

/** Judging one file must not let others through. */
function onlyLocation({ locations = [] }: Description): string | undefined {
  const path = locations[0]?.path;
  return locations.every((other) => other.path === path) ? path : undefined;
}
