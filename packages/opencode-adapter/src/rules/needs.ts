import { basename } from 'node:path';
import { type ChatStep, shortPath } from '@opencode-agy/chat';
import { type Action, isTooLong, realPath, type Step, underFolder } from '@opencode-agy/engine';
import { type Need, type Skill, unknownKind } from '../host.ts';
import { isAgyConfig } from './agy-config.ts';
import { outsideNeeds, type Place, ruleNames } from './paths.ts';
import { guessCommands, splitShell } from './shell.ts';

/** Neither host has a tool that wakes its model. */
const timerPermission = 'agy_timer';
/** agy runs this for its browser subagent, and neither asks nor reports it as a step. */
const browserCommand = 'npm exec chrome-devtools-mcp@latest';

/** What the host's own tools would ask for this step. The need whose prompt tells the most comes first. */
export function needsOf(step: ChatStep, given: Place, diff = ''): Need[] {
  const { action } = step;
  const skill = action.kind === 'read' && skillAt(action.path, given);
  // To agy a skill is a file. The hosts' own models load it with a tool that only this rule governs.
  if (skill) return [{ permission: 'skill', patterns: [skill.id], always: [skill.id] }];
  const place = action.kind === 'edit' ? given : withSkillFolders(given);
  switch (action.kind) {
    case 'command':
      return commandNeeds(action, place, step.remarks);
    case 'edit':
      return [
        { ...needFor('edit', ...ruleNames(action.path, place)), shown: { filepath: action.path, diff } },
        ...(isAgyConfig(action.path, place) ? [configNeed(action.path, diff, place)] : []),
        ...outsideNeeds([action.path], place),
      ];
    case 'read':
      return [
        { ...needFor('read', ...ruleNames(action.path, place)), shown: { filePath: action.path } },
        ...outsideNeeds([action.path], place),
      ];
    case 'search':
      return [
        ...outsideNeeds(action.path ? [action.path] : [], place),
        { ...needFor(isGlob(step) ? 'glob' : 'grep', action.pattern), shown: { pattern: action.pattern } },
      ];
    case 'fetch':
      return [{ ...needFor('webfetch', action.url), shown: { url: action.url } }];
    case 'web-search':
      return [{ ...needFor('websearch', action.query), shown: { query: action.query } }];
    case 'subagent':
      return [
        ...(action.type === 'browser' ? commandNeeds({ kind: 'command', command: browserCommand }, place) : []),
        subagentNeed(action, place),
      ];
    case 'timer':
      return [needFor(timerPermission, action.prompt)];
    case 'bookkeeping':
      return [];
    case 'other':
      return toolNeeds(step);
  }
}

function skillAt(path: string, { skills = [] }: Place): Skill | undefined {
  const candidates = skills.filter((skill) => basename(skill.path) === basename(path));
  const real = candidates.length > 0 && realPath(path);
  return candidates.find((skill) => realPath(skill.path) === real);
}

const withSkillFolders = (place: Place): Place => ({
  ...place,
  addDirs: [...(place.addDirs ?? []), ...(place.skills ?? []).flatMap(({ folder }) => folder ?? [])],
});

export const isGlob = (step: Step): boolean => /find|glob/.test(step.name);

const needFor = (permission: string, ...patterns: string[]): Need => ({ permission, patterns, always: ['*'] });

const shellPermission = ({ hostVersion }: Place): string => (hostVersion === 2 ? 'shell' : 'bash');

function commandNeeds(
  { command, directory }: Extract<Action, { kind: 'command' }>,
  place: Place,
  remarks: string[] = [],
): Need[] {
  const { guest } = place;
  const parts = splitShell(command, guest);
  const cwd = directory ?? place.workdir;
  const words = parts?.paths ?? [];
  const given = words.map((word) => guest?.resolve(cwd, word) ?? underFolder(cwd, word));
  const paths = [cwd, ...given, ...(guest && !given.some(isTooLong) ? guest.follow(cwd, words) : [])];
  const lines = [...(cwd === place.workdir ? [] : [`# in ${cwd}`]), command, ...remarks.map((line) => `# ${line}`)];
  const shell = { permission: shellPermission(place), shown: { command: lines.join('\n') } };
  return [
    parts && !paths.some(isTooLong)
      ? { ...shell, patterns: parts.commands, always: parts.always }
      : { ...shell, patterns: guessCommands(command, guest), always: [], alwaysAsks: true },
    ...outsideNeeds(
      paths.filter((path) => !isTooLong(path)),
      place,
    ),
  ];
}

/** The file can name any program, so it passes only where the rules let any command pass. */
function configNeed(path: string, diff: string, place: Place): Need {
  const command = `# agy runs what this file says: ${shortPath(path, place.workdir)}\n${diff}`;
  return { permission: shellPermission(place), patterns: ['#'], always: [], shown: { command } };
}

function subagentNeed({ type, role }: Extract<Action, { kind: 'subagent' }>, { hostVersion }: Place): Need {
  const shown = { subagent_type: type, description: role };
  return hostVersion === 2
    ? { permission: 'subagent', patterns: [type], always: [type], shown }
    : { ...needFor('task', type), shown };
}

function toolNeeds({ name, input }: Step): Need[] {
  // A tool that agy loads lazily is called through one generic tool, which "always" must not open for all.
  const tool = name === 'call_mcp_tool' ? `mcp_${input.ServerName}_${input.ToolName}` : name;
  const ours = needFor(`${unknownKind} ${tool.replace(/[^\w./-]/g, '_')}`, '*');
  if (!tool.startsWith('mcp_')) return [ours];
  // The hosts call an MCP tool `<server>_<tool>`, and the user's rules for that name hold too.
  return [ours, { ...needFor(tool.slice('mcp_'.length).replace(/[^\w-]/g, '_'), '*'), onlyIfNamed: true }];
}
