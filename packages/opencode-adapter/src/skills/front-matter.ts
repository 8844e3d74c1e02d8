// Exported by its own path, so that only what reads a skill loads the YAML parser.
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import { parse } from 'yaml';
import type { HostVersion } from '../config/config-paths.ts';
import { isObject } from '../config/parse-config.ts';

/** `problem` is a clause about the skill, such as "its front matter has no name". */
type SkillHeader = { name: string; isForModels: boolean } | { problem: string };

/** Reads a `SKILL.md` as this host does. Neither tells its user why it has passed over one. */
export function readSkillHeader(file: string, version: HostVersion): SkillHeader {
  const text = orUndefined(() => statSync(file).isFile() && new TextDecoder().decode(readFileSync(file)));
  if (typeof text !== 'string') return { problem: 'it cannot be read' };
  const header = /^---[ \t]*\r?\n([\s\S]*?)\r?\n---/.exec(text)?.[1];
  if (header === undefined) return { problem: 'it does not start with front matter between two lines of ---' };
  const fields = parseYaml(header) ?? parseYaml(withColonsQuoted(header));
  if (!isObject(fields)) return { problem: 'its front matter is not valid YAML' };
  const { name = version === 2 ? basename(dirname(file)) : undefined, description } = fields;
  if (typeof name !== 'string') return { problem: 'its front matter has no name' };
  if (typeof description !== 'string') return { problem: 'its front matter has no description' };
  return { name, isForModels: version === 1 || String(fields['disable-model-invocation']) !== 'true' };
}

const parseYaml = (text: string): unknown => orUndefined(() => parse(text, { logLevel: 'error' }));

/** Many skills have a colon in a bare description. That is not YAML, but both hosts take it. */
const withColonsQuoted = (header: string): string =>
  header.replace(/^(\w+) *: *([^\s"'].*:.*)$/gm, (_, key, value) => `${key}: ${JSON.stringify(value.trim())}`);
