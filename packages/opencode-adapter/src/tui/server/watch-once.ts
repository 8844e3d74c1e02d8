import { type FSWatcher, mkdirSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { orUndefined, quotaFile } from '@opencode-agy/engine';
import type { Message } from '../protocol.ts';
import type { Served } from './serve-tui.ts';

/** Announces the next change and then stops, so that a TUI that has quit or moved on leaves nothing running. */
export function watchOnce({ adapter, watches }: Served, account: string): void {
  if (watches.has(account)) return;
  const {
    chats: { engine, events },
    options,
    host,
  } = adapter;
  const onChange = (): void => {
    stop();
    host?.tellTui({ type: 'changed' } satisfies Message);
  };
  // Other OpenCodes and the command line write these too.
  const files = [engine.limiter(account).path, quotaFile(options.stateDir, account).path];
  const watchers = files.map((path) => orUndefined(() => watchFile(path, onChange)));
  const stop = (): void => {
    watches.delete(account);
    engine.events.off('change', onChange);
    events.off('end', onChange);
    for (const watcher of watchers) watcher?.close();
  };
  engine.events.on('change', onChange);
  events.on('end', onChange);
  watches.set(account, stop);
}

/** Through its folder, because a write may replace the file. Bun may then name only the draft, `<name>.<id>.tmp`. */
function watchFile(path: string, onChange: () => void): FSWatcher {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return watch(dirname(path), { persistent: false }, (_, name) => {
    if (!name || (name.startsWith(basename(path)) && !name.endsWith('.lock'))) onChange();
  }).on('error', () => {});
}
