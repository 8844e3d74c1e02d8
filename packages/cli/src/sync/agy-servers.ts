import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { orUndefined, realPath, sha256 } from '@opencode-agy/engine';
import { isObject, readAgyServers } from '@opencode-agy/opencode-adapter';
import { ConfigFile } from '../config/config-file.ts';
import type { Server } from './convert-server.ts';
import type { Change } from './plan.ts';

/** The order of keys does not count, since agy writes the whole file again when it changes one server. */
export const markOfEntry = (entry: unknown): string =>
  sha256(
    JSON.stringify(entry, (_, value) =>
      isObject(value) ? Object.fromEntries(Object.entries(value).sort(byKey)) : value,
    ),
  );

const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number => (a < b ? -1 : 1);

/** agy's `mcp_config.json` in one of its config folders. */
export class AgyServers {
  private readonly file: ConfigFile;
  private readonly servers: Record<string, unknown>;

  /** Throws if the file cannot be edited. */
  constructor(folder: string) {
    const { path, servers, problem } = readAgyServers(folder);
    this.file = new ConfigFile({ path, problem, scope: 'custom', config: {} });
    this.servers = servers;
  }

  get path(): string {
    return this.file.path;
  }

  /** Undefined when there is no file. */
  get original(): string | undefined {
    return this.file.original;
  }

  get text(): string {
    return this.file.text;
  }

  current(name: string): string | undefined {
    return Object.hasOwn(this.servers, name) ? markOfEntry(this.servers[name]) : undefined;
  }

  /** Adds to `undo` how to take each step back. A file that `isOurs` goes with its last server. */
  apply(
    changes: Change<Server>[],
    { isOurs, restored }: { isOurs: boolean; restored?: string },
    undo: (() => void)[],
  ): void {
    if (changes.length === 0) return;
    const { file, path } = this;
    const { original } = file;
    if (orUndefined(() => readFileSync(path, 'utf8')) !== original)
      throw new Error(`${path} has changed meanwhile. Run this again.`);
    // The editor starts an empty file with OpenCode's schema.
    if (!original?.includes('$schema')) file.remove(['$schema']);
    for (const change of changes) {
      if (change.type === 'remove') file.remove(['mcpServers', change.name], 1);
      else file.set(['mcpServers', change.name], change.item.entry);
    }
    const target = realPath(path);
    const mode = existsSync(target) ? statSync(target).mode : undefined;
    if (mode === undefined) {
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, '', { mode: 0o600, flag: 'wx' });
      undo.push(() => unlinkSync(target));
    } else if (changes.some((change) => change.type !== 'remove' && change.item.secrets.length > 0)) {
      chmodSync(target, mode & 0o700);
      undo.push(() => chmodSync(target, mode));
    }
    if (isOurs && file.text.replace(/\s/g, '') === '{"mcpServers":{}}') unlinkSync(target);
    else file.save(restored);
    if (original !== undefined) undo.push(() => writeFileSync(target, original, { mode }));
  }
}
