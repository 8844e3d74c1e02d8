import { isAbsolute, relative } from 'node:path';
import { scenario } from '../runtime/control.ts';
import { flags, readSettings } from '../runtime/launch.ts';
import { since } from '../runtime/version.ts';
import type { Session } from './session.ts';
import type { ToolCall } from './view.ts';

type Permission = NonNullable<ToolCall['permission']>;

const IRREVERSIBLE = /\b(rm|sudo|git push|git reset)\b/;

/** agy's own settings decide first (deny beats ask beats allow), then the mode. */
export function judge(session: Session, { permission }: ToolCall, asks?: boolean): 'allow' | 'ask' | 'deny' {
  const rules = permission && readSettings().permissions;
  const listed = (list: string[] = []): boolean => list.some((rule) => permission && matches(rule, permission));
  if (listed(rules?.deny)) return 'deny';
  if (flags.has('dangerously-skip-permissions')) return 'allow';
  if (asks !== undefined) return asks ? 'ask' : 'allow';
  if (listed(rules?.ask)) return 'ask';
  return permission && !listed(rules?.allow) && modeAsks(session, permission) ? 'ask' : 'allow';
}

function modeAsks({ mode, cwd, protocol }: Session, { action, target }: Permission): boolean {
  if (scenario.asks === 'nothing') return false;
  if (action === 'mcp') return protocol === 'headless' || since('1.5.8');
  if (action !== 'write_file') return mode !== 'auto' || IRREVERSIBLE.test(target);
  if (scenario.asks === 'commands') return false;
  const inWorkspace = [cwd, ...flags.all('add-dir')].some((dir) => isInside(dir, target));
  return !(inWorkspace && (mode === 'accept-edits' || mode === 'auto'));
}

function matches(rule: string, { action, target }: Permission): boolean {
  const [, ruleAction, pattern = ''] = /^(\w+)\((.*)\)$/s.exec(rule) ?? [];
  if (ruleAction !== action) return false;
  if (pattern === '*' || pattern === target) return true;
  if (pattern.startsWith('regex:')) return new RegExp(pattern.slice('regex:'.length)).test(target);
  if (action === 'write_file') return isInside(pattern, target);
  if (action === 'mcp') return pattern.endsWith('/*') && target.startsWith(pattern.slice(0, -1));
  return action === 'command' ? target.startsWith(`${pattern} `) : target.includes(`//${pattern}`);
}

function isInside(dir: string, path: string): boolean {
  const way = relative(dir, path);
  return !way.startsWith('..') && !isAbsolute(way);
}
