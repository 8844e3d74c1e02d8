import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import type { Session } from '../core/session.ts';
import { artifactsDir } from '../core/transcript.ts';
import type { ToolCall } from '../core/view.ts';
import { scenario } from '../runtime/control.ts';
import { flags, readGrants, readSettings } from '../runtime/launch.ts';
import { since } from '../runtime/version.ts';

type Permission = NonNullable<ToolCall['permission']>;

const IRREVERSIBLE = /\b(rm|sudo|git push|git reset)\b/;

/** `decisions` are those of the hooks, none of which has denied the call. `asks` is the script's own word. */
export function judge(
  session: Session,
  { permission }: ToolCall,
  decisions: (string | undefined)[],
  asks?: boolean,
): 'allow' | 'ask' | 'deny' {
  const skips = flags.has('dangerously-skip-permissions');
  if (!permission) return asks && !skips ? 'ask' : 'allow';
  const { permissions, toolPermission } = readSettings();
  // The lists of settings.json do nothing over ACP.
  const lists = session.protocol === 'headless' ? permissions : undefined;
  const listed = (list: string[] = []): boolean => list.some((rule) => matches(rule, permission));
  const granted = (): boolean => listed(lists?.allow) || listed(readGrants());

  if (listed(lists?.deny) || (decisions.includes('deny_unless_prior_grant') && !granted())) return 'deny';
  if (decisions.includes('force_ask') && permission.action === 'command') return 'ask';
  if (skips) return 'allow';
  if (toolPermission === 'strict') return 'ask';
  if (decisions.includes('auto_approve')) return 'allow';
  if (asks !== undefined) return asks ? 'ask' : 'allow';
  if (toolPermission === 'always-proceed' || scenario.asks === 'nothing') return 'allow';
  if (listed(lists?.ask)) return 'ask';
  return (decisions.includes('ask') || modeAsks(session, permission)) && !granted() ? 'ask' : 'allow';
}

function modeAsks({ mode, roots, protocol, conversation }: Session, { action, target }: Permission): boolean {
  if (action === 'mcp') return protocol === 'headless' || since('1.5.8');
  if (action === 'command' || action === 'read_url') return mode !== 'auto' || IRREVERSIBLE.test(target);
  if (isInside(artifactsDir(conversation.id), target)) {
    return action === 'write_file' && mode === 'plan' && basename(target) === 'implementation_plan.md';
  }
  if (isInside(process.env.TMPDIR || '/tmp', target)) return false;
  if (!roots.some((root) => isInside(root, target))) return true;
  return action === 'write_file' && mode !== 'accept-edits' && mode !== 'auto';
}

function matches(rule: string, { action, target }: Permission): boolean {
  const [, ruleAction, pattern = ''] = /^(\w+)\((.*)\)$/s.exec(rule) ?? [];
  if (ruleAction !== action) return false;
  if (pattern === '*' || pattern === target) return true;
  if (pattern.startsWith('regex:')) return new RegExp(pattern.slice('regex:'.length)).test(target);
  if (action === 'write_file' || action === 'read_file') return isInside(pattern, target);
  if (action === 'mcp') return pattern.endsWith('/*') && target.startsWith(pattern.slice(0, -1));
  return action === 'command' ? target.startsWith(`${pattern} `) : target.includes(`//${pattern}`);
}

function isInside(dir: string, path: string): boolean {
  const way = relative(followLinks(dir), followLinks(path));
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function followLinks(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(followLinks(dirname(path)), basename(path));
}
