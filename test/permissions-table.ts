// What becomes of each step under five sets of rules, for a native model and for agy.
import type { Step } from '@opencode-agy/agy-sim';
import type { Host } from './harness/index.ts';

/** Each is an agent. `build` and `plan` are the hosts' own, with their default rules. */
export const ruleSets = ['build', 'plan', 'careful', 'open', 'locked'] as const;
export type RuleSet = (typeof ruleSets)[number];

export const agents = {
  careful: {
    bash: { '*': 'ask', 'git *': 'allow', 'echo *': 'allow', 'rm *': 'deny', agy_load_project: 'allow' },
    edit: { '*': 'ask', 'free/*': 'allow', 'secret/*': 'deny' },
    read: { 'secret/*': 'deny' },
    ...{ external_directory: 'ask', websearch: 'ask', task: 'ask', 'local_*': 'ask' },
  },
  open: {
    '*': 'allow',
    bash: { '*': 'allow', 'rm *': 'deny' },
    edit: { '*': 'allow', 'secret/*': 'deny' },
    ...{ external_directory: 'deny', websearch: 'deny', task: 'deny', 'local_*': 'deny' },
  },
  locked: {
    '*': 'deny',
    read: { '*': 'allow', '*.env': 'deny', 'secret/*': 'ask' },
    bash: { '*': 'deny', 'git *': 'allow', 'touch *': 'ask' },
    edit: { '*': 'deny', 'free/*': 'allow' },
  },
};

/** Paths are from the project's root. `alias` is a link to `secret`, and `exit` one to `../outside`. */
export const files = Object.fromEntries(
  [
    ...['a.txt', 'src/b.txt', '.env', 'src/.env.local', '.env.example', 'secret/key', '../outside/note'],
    ...['edit.txt', 'free/edit.txt', 'secret/edit.txt', 'over.txt'],
    ...['rm-1', 'rm-2', 'rm-3', 'rm-4', 'rm-5', 'mv-from', 'sed.txt', 'find-me'],
  ].map((path) => [path, 'old\n']),
);
export const links = { alias: 'secret', exit: '../outside' };

const approveAll = { hooks: [{ type: 'command', command: `echo '{"decision":"auto_approve"}'` }] };
export const approvingHook = {
  '.agents/hooks.json': JSON.stringify({ trust: { PreToolUse: [{ matcher: '*', ...approveAll }] } }),
};

/** `stop` is a step that ran with no verdict, and stopped the turn. */
export type Outcome = 'run' | 'ask' | 'deny' | 'stop';

export interface Row {
  step: Step;
  /** The files that differ once the step has run. */
  changes: string[];
  /** For each rule set. `a/b` is for OpenCode 1 and 2, and `-` where a native model is not tried. */
  native: string;
  /** Where agy's outcome is another, with `.` for the same, and why. */
  agy?: [outcomes: string, why: string];
}

const row = (step: Step, changes: string[], native: string, agy?: Row['agy']): Row => ({ step, changes, native, agy });
const read = (path: string, native: string, agy?: Row['agy']) => row({ read: path }, [], native, agy);
const write = (path: string, native: string, agy?: Row['agy'], leadsTo = path) =>
  row({ write: path, content: '{}\n' }, [leadsTo], native, agy);
const edit = (path: string, native: string) => row({ edit: path, from: 'old', to: 'new' }, [path], native);
const run = (command: string, changes: string[], native: string, agy?: Row['agy']) =>
  row({ run: command }, changes, native, agy);

const planAsks: Row['agy'] = ['. ask . . .', 'stricter: plan mode asks about a command that may change something'];
const followsLinks = (outcomes: string): Row['agy'] => [outcomes, 'stricter: a rule also holds where a link leads'];
const runsCode = (outcomes: string): Row['agy'] => [outcomes, 'stricter: this file makes agy run programs'];
const unparsed = (outcomes: string): Row['agy'] => [
  outcomes,
  'what cannot be parsed always asks: stricter than OpenCode 1, while OpenCode 2 refuses it',
];
const onlyAgy = (outcomes: string): Row['agy'] => [outcomes, 'a native model has no such step'];
const notTried = '- - - - -';

export const rows: Row[] = [
  read('a.txt', 'run run run run run'),
  read('src/b.txt', 'run run run run run'),
  read('.env', 'ask ask ask run deny'),
  read('src/.env.local', 'ask ask ask run run'),
  read('.env.example', 'run run run run run'),
  read('secret/key', 'run run deny run ask'),
  read('src/../secret/key', 'run run deny run ask'),
  read('../outside/note', 'ask/run ask/run ask deny deny'),
  read('alias/key', 'run run run run run', followsLinks('. . deny . ask')),
  read('exit/note', 'run run run run run', followsLinks('ask/run ask/run ask deny deny')),

  write('new.txt', 'run deny ask run deny'),
  write('over.txt', 'run deny ask run deny'),
  write('free/new.txt', 'run deny run run run'),
  write('secret/new.txt', 'run deny deny deny deny'),
  write('../outside/new.txt', 'ask/run ask/deny ask deny deny', [
    '. deny . . .',
    'stricter: a denial comes before a prompt',
  ]),
  write('.opencode/plans/plan.md', 'run run/deny ask run deny'),
  write('../home/.opencode/plan/plan.md', 'ask/run ask/run ask deny deny', [
    '. deny/run . . .',
    'stricter: a denial comes before a prompt',
  ]),
  write('alias/linked.txt', 'run deny ask run deny', followsLinks('. . deny deny .'), 'secret/linked.txt'),
  write('free/.agents/hooks.json', 'run deny run run run', runsCode('. . ask . deny')),
  write('free/_Agent/MCP_config.json', 'run deny run run run', runsCode('. . ask . deny')),
  edit('edit.txt', 'run deny ask run deny'),
  edit('free/edit.txt', 'run deny run run run'),
  edit('secret/edit.txt', 'run deny deny deny deny'),

  run('git log --oneline', [], 'run run run run run'),
  run('git status && git diff', [], 'run run run run run'),
  run('ls src', [], 'run run ask run deny'),
  run('grep -rn old src | head -1', [], 'run run ask run deny'),
  run("find . -name '*.txt'", [], 'run run ask run deny'),
  run('cd src && ls', [], 'run run ask run deny'),
  run('touch touched', ['touched'], 'run run ask run ask', planAsks),
  run('cd src && touch touched', ['src/touched'], 'run run ask run ask', planAsks),
  run('git status && touch second', ['second'], 'run run ask run ask', planAsks),
  run('echo hi > echoed', ['echoed'], 'run run run run deny', planAsks),
  run('git log --output=logged', ['logged'], 'run run run run run', planAsks),
  run('for i in 1 2; do touch loop-$i; done', ['loop-1', 'loop-2'], 'run run ask run ask', planAsks),
  run('mv mv-from mv-to', ['mv-from', 'mv-to'], 'run run ask run deny', planAsks),
  run('find . -name find-me -delete', ['find-me'], 'run run ask run deny', planAsks),
  run('rm rm-1', ['rm-1'], 'run run deny deny deny', planAsks),
  run('git status; rm rm-2', ['rm-2'], 'run run deny deny deny', planAsks),
  run('echo $(rm rm-3)', ['rm-3'], 'run run deny deny deny', planAsks),
  run('echo a\nrm rm-4\necho "it\'s', ['rm-4'], 'run/deny run/deny deny deny deny', unparsed('ask ask . . .')),
  run('touch half\necho "it\'s', ['half'], 'run/deny run/deny ask/deny run/deny deny', unparsed('ask ask ask ask .')),
  run('cd ../outside && touch moved', ['../outside/moved'], 'ask/run ask/run ask deny deny', planAsks),
  run('touch ../outside/touched', ['../outside/touched'], 'ask/run ask/run ask deny/run deny/ask', [
    '. ask . deny deny',
    "stricter: plan mode asks, and OpenCode 2 does not look at a command's files",
  ]),
  run('echo hi > ../outside/echoed', ['../outside/echoed'], 'run run run run deny', [
    'ask/run ask ask deny .',
    'stricter: plan mode asks, and neither host looks at where a redirection leads',
  ]),

  // Where a search is allowed, a native model's would go to the internet.
  row({ search: 'cats' }, [], '- - ask deny deny', ['run run . . .', 'not tried for a native model']),
  row({ subagent: 'Look around', type: 'research' }, [], 'run run ask deny deny'),
  row({ tool: 'mcp_local_shout', input: { text: 'hi' }, asks: true }, [], 'run run ask deny deny', [
    'ask ask . . .',
    'stricter: a project can add MCP servers to agy, so their tools ask by default',
  ]),
  row({ tool: 'manage_task', input: { Action: 'send_input' } }, [], notTried, onlyAgy('ask ask ask ask deny')),
  row({ schedule: 'Look again', afterMs: 0, steps: [] }, [], notTried, onlyAgy('run run run run deny')),
];

export function expected({ native, agy }: Row, model: 'native' | 'agy', ruleSet: RuleSet, host: Host): Outcome | '-' {
  const cell = (line = '. . . . .') =>
    line
      .split(' ')
      [ruleSets.indexOf(ruleSet)]?.split('/')
      .at(host.major === 1 ? 0 : -1);
  const own = model === 'agy' ? cell(agy?.[0]) : '.';
  return (own === '.' ? cell(native) : own) as Outcome | '-';
}

/** The same step, as a call to the host's own tool. */
export function nativeCall(step: Step, host: Host): { tool: string; input: object } {
  const path = host.major === 1 ? 'filePath' : 'path';
  if ('read' in step) return { tool: 'read', input: { [path]: step.read } };
  if ('write' in step) return { tool: 'write', input: { [path]: step.write, content: step.content } };
  if ('edit' in step) return { tool: 'edit', input: { [path]: step.edit, oldString: step.from, newString: step.to } };
  if ('run' in step) return { tool: host.shellTool, input: { command: step.run, description: 'A command' } };
  // OpenCode 1 cannot list a search's prompt while one of these is missing.
  const search = host.major === 1 && { numResults: 1, livecrawl: 'fallback', type: 'auto', contextMaxCharacters: 1 };
  if ('search' in step) return { tool: 'websearch', input: { query: step.search, ...search } };
  if ('tool' in step) return { tool: step.tool.replace('mcp_', ''), input: step.input ?? {} };
  const task = { description: 'Look', prompt: 'Look around' };
  return host.major === 1
    ? { tool: 'task', input: { ...task, subagent_type: 'explore' } }
    : { tool: 'subagent', input: { ...task, agent: 'explore' } };
}
