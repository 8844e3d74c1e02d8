import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { scenario } from '../runtime/control.ts';
import { customizationFiles } from '../runtime/customizations.ts';
import { flags, log } from '../runtime/launch.ts';
import type { HookEvent } from '../script/records.ts';

const EVENTS: HookEvent[] = ['SessionStart', 'PreInvocation', 'PostInvocation', 'PreToolUse', 'PostToolUse', 'Stop'];
const DEFAULT_TIMEOUT_SECONDS = 30;

export interface Hook {
  event: HookEvent;
  /** What agy calls it in a failure. */
  id: string;
  file: string;
  matcher?: RegExp;
  command: string;
  timeoutSeconds: number;
}

interface Entry {
  command?: string;
  timeout?: number;
  matcher?: string;
  hooks?: Entry[];
}

type HooksFile = Record<string, { enabled?: boolean } & Partial<Record<HookEvent, Entry[]>>>;

/** The hooks of a session, in the order in which they run. */
export function findHooks(cwd: string): Hook[] {
  if (scenario.hooks === 'ignored') return [];
  const added = flags.all('add-dir').map((folder) => join(resolve(folder), '.agents', 'hooks.json'));
  return [...new Set([...customizationFiles('hooks.json', cwd), ...added.filter(existsSync)])].flatMap(readHooks);
}

function readHooks(file: string): Hook[] {
  try {
    const named: HooksFile = JSON.parse(readFileSync(file, 'utf8'));
    return Object.entries(named)
      .filter(([, { enabled }]) => enabled !== false)
      .flatMap(([name, lists]) => EVENTS.flatMap((event) => toHooks(file, name, event, lists[event] ?? [])));
  } catch (error) {
    log(`failed to load hooks from ${file}: ${(error as Error).message}`);
    return [];
  }
}

/** The two tool events list groups with a matcher; the others list their handlers directly. */
function toHooks(file: string, name: string, event: HookEvent, entries: Entry[]): Hook[] {
  const groups: Entry[] = event.endsWith('ToolUse') ? entries : [{ hooks: entries }];
  return groups.flatMap(({ matcher = '', hooks = [] }, group) =>
    hooks.map(({ command, timeout }, place) => {
      if (!command) throw new Error(`a ${event} hook of "${name}" has no command`);
      return {
        event,
        id: `jsonhook__${name}_${event}_${group}_${place}`,
        file,
        matcher: matcher === '' || matcher === '*' ? undefined : new RegExp(matcher),
        command,
        timeoutSeconds: timeout || DEFAULT_TIMEOUT_SECONDS,
      };
    }),
  );
}
