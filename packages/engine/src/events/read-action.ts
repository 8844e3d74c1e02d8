import { plainPath, underFolder } from '../state/paths.ts';
import type { Action } from './events.ts';

/** Both generations of agy's tool names. ACP also gives a kind, which covers the tools that are not listed. */
const kinds: Record<string, string> = {
  run_command: 'execute',
  write_file: 'edit',
  edit_file: 'edit',
  write_to_file: 'edit',
  replace_file_content: 'edit',
  multi_replace_file_content: 'edit',
  read_file: 'read',
  view_file: 'read',
  list_dir: 'read',
  grep_search: 'search',
  find_by_name: 'search',
  read_url_content: 'fetch',
};

/** What a tool call does. Anything that is not fully understood is `other`, which always asks. */
export function readAction(name: string, input: Record<string, unknown>, directory: string, acpKind?: string): Action {
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => input[key]).find((value) => typeof value === 'string');
  const absolute = (path?: string): string | undefined => (path ? plainPath(directory, path) : undefined);
  const path = absolute(text('Path', 'AbsolutePath', 'TargetFile', 'DirectoryPath', 'SearchPath', 'SearchDirectory'));
  const [command, pattern, url] = [text('CommandLine'), text('Query', 'Pattern'), text('Url', 'URL')];
  // An MCP server chooses its own parameter names, so they say nothing about what it does.
  const kind = name.startsWith('mcp_') ? 'other' : Object.hasOwn(kinds, name) ? kinds[name] : acpKind;

  const cwd = text('Cwd');
  if (kind === 'execute' && command)
    return { kind: 'command', command, directory: cwd ? underFolder(directory, cwd) : undefined };
  if ((kind === 'edit' || kind === 'delete') && path) {
    const newText = text('Replacement', 'ReplacementContent', 'Content', 'CodeContent');
    return { kind: 'edit', path, oldText: text('Target', 'TargetContent'), newText };
  }
  if (kind === 'read' && path) return { kind: 'read', path };
  if (kind === 'search' && pattern !== undefined) return { kind: 'search', pattern, path };
  if (kind === 'fetch' && url) return { kind: 'fetch', url };
  return { kind: 'other' };
}
