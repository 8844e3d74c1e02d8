import { randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onExit } from 'signal-exit';
import { orUndefined } from '../errors/or-undefined.ts';
import { pidExists } from '../state/holder.ts';
import { readText } from '../state/small-file.ts';
import { isWindows, whenFree } from '../state/windows.ts';
import { sha256 } from '../text/sha256.ts';

/** A file's text, or a folder's entries. */
export type Tree = { [name: string]: string | Tree };

// A state folder may be shared between machines, whose process ids mean nothing here.
const machine = sha256(hostname()).slice(0, 8);
const ownName = new RegExp(`^agy-${machine}-(\\d+)-[0-9a-f]{12}$`);
const swept = new Set<string>();

/** A folder that holds exactly what we put there, for as long as this process needs it. */
export class PrivateFolder {
  /** Holds this folder and others like it, and nothing else. */
  readonly root: string;
  readonly path: string;
  private tree: Tree = {};
  private written?: string;
  private isRemoved = false;
  private readonly forget = onExit(() => remove(this.path));

  constructor(stateDir: string) {
    const name = `agy-${machine}-${process.pid}-${randomBytes(6).toString('hex')}`;
    const usual = resolve(stateDir, 'channel');
    // A full or read-only disk must not switch the rules off.
    const parent = orUndefined(() => mkdirSync(join(usual, name), { recursive: true, mode: 0o700 })) ? usual : tmpdir();
    this.path = join(parent, name);
    this.root = parent === usual ? usual : this.path;
    if (!swept.has(parent)) removeLeftovers(parent);
    swept.add(parent);
  }

  /** Throws if the disk does not allow it. */
  write(tree: Tree): void {
    if (this.isRemoved) return;
    this.tree = tree;
    writeTree(this.path, tree);
    this.written = fingerprint(this.path, tree);
  }

  /** Undoes whatever somebody else has changed, added or deleted. */
  restore(): void {
    if (orUndefined(() => fingerprint(this.path, this.tree)) !== this.written) this.write(this.tree);
  }

  remove(): void {
    this.isRemoved = true;
    this.forget();
    remove(this.path);
  }
}

function writeTree(folder: string, tree: Tree): void {
  if (orUndefined(() => lstatSync(folder).isDirectory()) === false) rmSync(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const wanted = Object.hasOwn(tree, entry.name) ? tree[entry.name] : undefined;
    if (wanted === undefined || (typeof wanted === 'string' && !entry.isFile())) remove(join(folder, entry.name));
  }
  for (const [name, content] of Object.entries(tree)) {
    const path = join(folder, name);
    if (typeof content === 'string') replaceFile(path, content);
    else writeTree(path, content);
  }
}

/** In one step, since another chat's hook may be reading it. */
function replaceFile(path: string, text: string): void {
  // Windows cannot replace a script while it runs.
  if (isWindows && readText(path) === text) return;
  writeFileSync(`${path}.new`, text, { mode: 0o600, flag: 'wx' });
  whenFree(() => renameSync(`${path}.new`, path));
}

/** No program can set `ctime`, and a folder's changes with its entries. */
function fingerprint(path: string, content: string | Tree): string {
  const { ino, size, ctimeMs } = lstatSync(path);
  const entries = typeof content === 'string' ? [] : Object.entries(content);
  return [ino, size, ctimeMs, ...entries.map(([name, entry]) => fingerprint(join(path, name), entry))].join();
}

function removeLeftovers(parent: string): void {
  for (const name of orUndefined(() => readdirSync(parent)) ?? []) {
    const pid = ownName.exec(name)?.[1];
    if (pid && !pidExists(Number(pid))) remove(join(parent, name));
  }
}

const remove = (path: string): void => orUndefined(() => rmSync(path, { recursive: true, force: true }));
