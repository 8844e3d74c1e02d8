import { isUtf8 } from 'node:buffer';
import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { realPath } from '@opencode-agy/engine';
import { type ConfigSource, globalConfigFolder, readConfigSource } from '@opencode-agy/opencode-adapter';
import { writeFileSync } from 'atomically';
import { type JsonArray, type JsonObject, type JsonValue, type Node, parse, type RootNode } from 'jsonc-morph';
import { badInput } from '../errors.ts';
import type { JsonPath } from './plugin-entries.ts';

type Kind = 'opencode' | 'tui';

/** The files of a kind that exist in the global or the project's config, weakest first. */
export function existingConfigs(kind: Kind, project?: boolean): ConfigSource[] {
  const folders = project ? [process.cwd(), join(process.cwd(), '.opencode')] : [globalConfigFolder()];
  const paths = folders.flatMap((folder) => [join(folder, `${kind}.json`), join(folder, `${kind}.jsonc`)]);
  return paths.filter((path) => existsSync(path)).map(readConfigSource);
}

/** The file to add to. A list of plugins in another file would replace, or be replaced by, the one already there. */
export function mainConfig(kind: Kind, project?: boolean): ConfigSource {
  const sources = existingConfigs(kind, project);
  const fresh = { path: join(project ? process.cwd() : globalConfigFolder(), `${kind}.json`), config: {} };
  return sources.findLast(({ config }) => config.plugin ?? config.plugins) ?? sources.at(-1) ?? fresh;
}

/** A config file being edited. Comments, layout, line ends, a BOM, the mode and a symlink all stay as they are. */
export class ConfigFile {
  readonly path: string;
  private readonly original: string;
  private readonly root: RootNode;

  constructor({ path, problem }: ConfigSource) {
    this.path = path;
    if (problem) throw badInput(`${problem} It was left as it is. Correct it, and run this again.`);
    const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    // Writing it back would replace the bytes that could not be decoded.
    if (!isUtf8(bytes)) throw badInput(`${path} is not saved as UTF-8, and was left as it is. Save it as UTF-8.`);
    this.original = bytes.toString();
    try {
      this.root = parse(this.original.replace(/^\uFEFF/, ''));
    } catch (error) {
      throw badInput(`${path} cannot be edited, and was left as it is: ${(error as Error).message}.`);
    }
    const schema = basename(path).startsWith('tui') ? 'tui' : 'config';
    if (!this.root.value()) this.root.setValue({ $schema: `https://opencode.ai/${schema}.json` });
  }

  /** Makes the objects on the way. */
  set(path: JsonPath, value: JsonValue): void {
    const existing = this.find(path);
    const key = path.at(-1) ?? '';
    if (existing) return void (existing.asStringLit() ?? this.container(path, 'asObject')).replaceWith(value);
    if (!this.find(path.slice(0, -1))) return this.set(path.slice(0, -1), { [key]: value });
    this.container(path.slice(0, -1), 'asObject').append(String(key), value);
  }

  append(path: JsonPath, value: JsonValue): void {
    if (this.find(path)) this.container(path, 'asArray').append(value);
    else this.set(path, [value]);
  }

  /** Also removes the containers that this leaves empty, up to `keep` keys from the root. */
  remove(path: JsonPath, keep = 0): void {
    const key = path.at(-1);
    const parent = this.find(path.slice(0, -1));
    const member = typeof key === 'number' ? this.find(path) : parent?.asObject()?.get(key ?? '');
    if (!member) return;
    member.remove();
    const isEmpty = /^[[{]\s*[\]}]$/.test(String(parent));
    if (isEmpty && path.length - 1 > keep) this.remove(path.slice(0, -1), keep);
  }

  /** False when nothing has changed. */
  save(): boolean {
    const text = (this.original.startsWith('\uFEFF') ? '\uFEFF' : '') + this.root.toString();
    if (text === this.original) return false;
    const target = realPath(this.path);
    try {
      // The rename of an atomic write would succeed on a read-only file.
      if (existsSync(target)) accessSync(target, constants.W_OK);
      writeFileSync(target, text);
    } catch (error) {
      throw new Error(
        `${this.path} cannot be written (${(error as NodeJS.ErrnoException).code}). It was left as it is.`,
      );
    }
    return true;
  }

  private find(path: JsonPath): Node | undefined {
    return path.reduce<Node | undefined>(
      (node, key) => (typeof key === 'number' ? node?.asArray()?.elements()[key] : node?.asObject()?.get(key)?.value()),
      this.root.value(),
    );
  }

  private container(path: JsonPath, as: 'asObject'): JsonObject;
  private container(path: JsonPath, as: 'asArray'): JsonArray;
  private container(path: JsonPath, as: 'asObject' | 'asArray'): JsonObject | JsonArray {
    const found = this.find(path)?.[as]();
    if (found) return found;
    const rule = as === 'asArray' ? 'a list' : 'an object';
    throw badInput(`"${path.join('.')}" in ${this.path} must be ${rule}. The file was left as it is.`);
  }
}
