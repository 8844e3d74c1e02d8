import { readFileSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { AgyError, type Guest, messageBudget, orUndefined } from '@opencode-agy/engine';
import { endOfHostPrompt, type Skill } from '../host.ts';
import { agyHasSkill, describeSkills } from '../skills/describe-skills.ts';
import { listedSkills } from '../skills/listed-skills.ts';
import { unescapeHtml } from '../unescape-html.ts';
import { type Call, userTexts } from './read-call.ts';

/** agy cuts a rules file that is longer. */
const agyReadsBytes = 24_000;
const header = /^Instructions from: (.+)\n/gm;

/** What the user wrote for the model to follow. OpenCode's own prompt is left out, unless agy runs `lean`, without its own. */
export function userInstructions(
  call: Call,
  workdir: string | undefined,
  lean: boolean,
  guest?: Guest,
): string | undefined {
  const pieces =
    call.hostVersion && !lean
      ? [call.agentPrompt, ...instructionFiles(call, workdir), skillList(call, workdir, guest), fromPlugins(call)]
      : [call.system.replace(endOfHostPrompt, '')];
  const text = pieces.filter(Boolean).join('\n\n');
  const bytes = Buffer.byteLength(text);
  if (bytes <= messageBudget) return text || undefined;
  const message = `The system prompt and instruction files add up to ${bytes} bytes, and agy takes ${messageBudget}. Shorten them, or move material into files that agy can read.`;
  throw new AgyError({ kind: 'bad-input', message });
}

export const skillsOf = (call: Call): Skill[] =>
  call.hostVersion ? listedSkills(call.system, systemUpdates(call), call.skillPaths) : [];

/** OpenCode 2 freezes the system text, and reports a change in a message. */
const systemUpdates = ({ hostVersion, prompt }: Call): string[] =>
  hostVersion === 2
    ? userTexts(prompt)
        .filter((text) => text.startsWith('<system-update>\n'))
        .map(unescapeHtml)
    : [];

function skillList(call: Call, workdir: string | undefined, guest?: Guest): string | undefined {
  const roots = workdir ? [workdir, call.worktree] : [];
  return describeSkills(
    skillsOf(call).filter((skill) => !agyHasSkill(skill, roots, guest)),
    guest,
  );
}

/** On OpenCode 1 that is all that follows our mark, and any system message before the one that has it. */
function fromPlugins({ pluginPrompt, prompt }: Call): string | undefined {
  const system = prompt.flatMap((message) => (message.role === 'system' ? message.content : []));
  const isMarked = system.some((text) => text.includes(endOfHostPrompt));
  const added = isMarked ? system.map((text) => text.split(endOfHostPrompt).at(-1)?.trim()) : [pluginPrompt];
  const text = added.filter(Boolean).join('\n\n');
  return text && `From the user's OpenCode plugins. Ignore what it says of tools that you do not have.\n${text}`;
}

function instructionFiles(call: Call, workdir: string | undefined): string[] {
  const [hosts = ''] = call.system.split(endOfHostPrompt);
  const initial = call.instructionFiles ?? hosts.slice(Math.max(0, hosts.indexOf('</env>')));
  const files = new Map([initial, ...systemUpdates(call)].flatMap(blocks));
  const agyReads = (path: string): boolean =>
    basename(path) === 'AGENTS.md' &&
    dirname(path) === workdir &&
    (orUndefined(() => statSync(path).size) ?? 0) <= agyReadsBytes;
  return [...files]
    .filter(([path]) => !agyReads(path))
    .map(([path, content]) => `Instructions from: ${path}\n${content}`);
}

function blocks(text: string): [path: string, content: string][] {
  const headers = [...text.matchAll(header)];
  return headers.map((match, place) => {
    const path = match[1] ?? '';
    const next = headers[place + 1];
    const content = text.slice(match.index + match[0].length, next?.index);
    if (next) return [path, content.trim()];
    // The last block has no end mark. The file tells where it ends, but is never itself what we send.
    const onDisk = orUndefined(() => readFileSync(path, 'utf8').trim());
    const end =
      onDisk && content.trimStart().startsWith(onDisk)
        ? onDisk.length
        : content.trimStart().search(/^(Skills provide |<\/system-update>)|$(?![\s\S])/m);
    return [path, content.trimStart().slice(0, end).trim()];
  });
}
