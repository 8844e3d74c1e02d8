import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { realPath } from '@opencode-agy/engine';
import type { ConfigSource } from '@opencode-agy/opencode-adapter';
import { writeFileSync } from 'atomically';
import {
  type JsonArray,
  type JsonObject,
  type JsonValue,
  type Node,
  type ObjectProp,
  parse,
  type RootNode,
} from 'jsonc-morph';
import { badInput } from '../errors/errors.ts';
import { isTuiConfig, type JsonPath } from './plugin-entries.ts';

/** Finds `{env:…}` and `{file:…}` outside strings and comments. OpenCode fills them in before it parses. */
const bareVariable = /"(?:[^"\\]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\/|(\{(?:env|file):[^}]+\})/g;

/** A config file being edited. Comments, layout, line ends, a BOM, the mode and a symlink all stay as they are. */
export class ConfigFile {
  readonly path: string;
  /** Undefined when there is no file yet. */
  readonly original?: string;
  /** Text that stands in the tree as a string of its own, and is written out as it is. */
  private readonly verbatim = new Map<string, string>();
  private readonly root: RootNode;

  constructor({ path, problem }: ConfigSource) {
    this.path = path;
    if (problem) throw badInput(`${problem} It was left as it is. Correct it, and run this again.`);
    const bytes = existsSync(path) ? readFileSync(path) : undefined;
    // Writing it back would replace the bytes that could not be decoded.
    if (bytes && !isUtf8(bytes))
      throw badInput(`${path} is not saved as UTF-8, and was left as it is. Save it as UTF-8.`);
    this.original = bytes?.toString();
    // The editor would take the rest of the file for that comment.
    if (/(^|\s)\/\/.*\r(?!\n)/.test(this.original ?? ''))
      throw badInput(`${path} ends a comment's line with a lone CR, and was left as it is. Save it with LF or CRLF.`);
    const json = (this.original ?? '')
      .replace(/^\uFEFF/, '')
      .replace(bareVariable, (text, variable) => (variable ? `"${this.standIn(variable)}"` : text));
    try {
      this.root = parse(json);
    } catch (error) {
      throw badInput(`${path} cannot be edited, and was left as it is: ${(error as Error).message}.`);
    }
    const schema = isTuiConfig(path) ? 'tui' : 'config';
    if (!this.root.value()) this.root.setValue({ $schema: `https://opencode.ai/${schema}.json` });
  }

  get text(): string {
    return (this.original?.startsWith('\uFEFF') ? '\uFEFF' : '') + this.written(this.root);
  }

  /** A value as the file spells it, with its variables not filled in. */
  textAt(path: JsonPath): string | undefined {
    const node = this.find(path);
    return node && this.written(node);
  }

  /** Keeps the value's comments and variables. */
  copy(from: JsonPath, to: JsonPath): void {
    const text = this.textAt(from);
    if (text !== undefined) this.set(to, this.standIn(text));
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
    const member = typeof key === 'number' ? this.find(path) : propertyOf(parent, key);
    if (!member) return;
    member.remove();
    const isEmpty = /^[[{]\s*[\]}]$/.test(String(parent));
    if (isEmpty && path.length - 1 > keep) this.remove(path.slice(0, -1), keep);
  }

  /** False when nothing has changed. */
  save(text = this.text): boolean {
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

  private standIn(text: string): string {
    const id = randomUUID();
    this.verbatim.set(id, text);
    return id;
  }

  private written(node: Node | RootNode): string {
    return String(node).replace(/"([\da-f-]{36})"/g, (text, id) => this.verbatim.get(id) ?? text);
  }

  private find(path: JsonPath): Node | undefined {
    return path.reduce<Node | undefined>(
      (node, key) => (typeof key === 'number' ? node?.asArray()?.elements()[key] : propertyOf(node, key)?.value()),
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

/** Of a key that is written twice, OpenCode reads the last. */
const propertyOf = (node: Node | undefined, key: string | undefined): ObjectProp | undefined =>
  node
    ?.asObject()
    ?.properties()
    .findLast((property: ObjectProp) => property.name()?.decodedValue() === key);
