import { setTimeout as sleep } from 'node:timers/promises';
import type { Turn } from '../core/turn.ts';
import { passGate } from '../runtime/control.ts';
import { since } from '../runtime/version.ts';
import type { StepWith, ToolStep } from '../script/steps.ts';
import { artifactTool, checklistTool, editTool, readTool, writeTool } from './file-tools.ts';
import { mcpTool } from './mcp-tool.ts';
import { commandTool } from './run-command.ts';
import { type PlayTurn, subagentTool } from './subagent-tool.ts';
import { plainCall, type Tool } from './tool.ts';

/** All that a model can call over ACP. None greps, lists, fetches or deletes. */
const ACP_TOOLS = [
  ...['read_file', 'write_file', 'edit_file', 'run_command', 'manage_task', 'search_web', 'ask_question', 'schedule'],
  ...['define_subagent', 'invoke_subagent', 'manage_subagents', 'send_message', 'run_workflow', 'swarm'],
];

const ACTIONS: Record<string, NonNullable<Tool['permission']>['action']> = {
  edit: 'write_file',
  delete: 'write_file',
  move: 'write_file',
  execute: 'command',
  fetch: 'read_url',
};

export function prepareTool(turn: Turn, step: ToolStep, playTurn: PlayTurn): Tool {
  if ('mcp' in step) return mcpTool(turn, step.mcp, step.args ?? {});
  // Shown whatever the agent, so that a test can play a leak.
  if ('tool' in step) return namedTool(turn, step);
  const tool = 'subagent' in step ? subagentTool(turn, step, playTurn) : builtInTool(turn, step);
  const allowed = turn.session.agent?.tools?.includes(tool.name) ?? true;
  return allowed ? tool : { ...tool, refusal: `unknown tool: ${tool.name}` };
}

function builtInTool(turn: Turn, step: Exclude<ToolStep, StepWith<'mcp' | 'tool' | 'subagent'>>): Tool {
  const { session } = turn;
  if ('read' in step) return readTool(session, step);
  if ('write' in step) return writeTool(session, step);
  if ('edit' in step) return editTool(session, step);
  if ('artifact' in step) return artifactTool(session, step);
  if ('checklist' in step) return checklistTool(session, step);
  if ('run' in step) return commandTool(turn, step);
  if ('search' in step) return searchTool(step);
  return 'ask' in step ? questionTool(turn, step) : timerTool(turn, step);
}

function searchTool({ search: query, domain }: StepWith<'search'>): Tool {
  return {
    name: 'search_web',
    kind: 'search',
    title: `"${query}" on Web`,
    input: { ...(domain && { domain }), query },
    run: () => ({ status: 'completed', result: 'The simulator has no network.' }),
  };
}

function questionTool(turn: Turn, question: StepWith<'ask'>): Tool {
  const questions = [
    { is_multi_select: question.multiple ?? false, options: question.options, question: question.ask },
  ];
  return {
    ...plainCall('ask_question', { questions }),
    async run(call) {
      const answer = await turn.view.ask(call, question, turn.signal);
      return { status: 'completed', result: answer ?? 'User Skipped' };
    },
  };
}

function timerTool({ session }: Turn, { schedule, afterMs = 0, until, steps }: StepWith<'schedule'>): Tool {
  return {
    ...plainCall('schedule', { DurationSeconds: Math.ceil(afterMs / 1000) || 60, Prompt: schedule }),
    run() {
      const { signal } = session.work;
      const due = until ? passGate(until, signal) : sleep(afterMs, undefined, { signal });
      const done = due.catch(() => undefined).then(() => schedule);
      return { status: 'completed', result: 'The timer is set.', job: { done, steps } };
    },
  };
}

function namedTool({ session }: Turn, step: StepWith<'tool'>): Tool {
  const { tool: name, input = {}, kind = 'other', output, error } = step;
  const isMcp = name.startsWith('mcp_') || name === 'call_mcp_tool';
  const exists = isMcp || ACP_TOOLS.includes(name) || (name === 'update_steps' && since('1.5.16'));
  if (session.protocol === 'acp' && !exists && !step.foreign) {
    throw new Error(`The scenario calls "${name}", a tool that agy does not have over ACP.`);
  }
  const action = isMcp ? 'mcp' : ACTIONS[kind];
  const target = String(input.CommandLine ?? input.Path ?? input.TargetFile ?? input.Url ?? name);
  return {
    ...plainCall(name, input),
    kind,
    path: step.location,
    permission: action && { action, target },
    run: () =>
      error === undefined
        ? { status: 'completed', result: output ?? '', summary: output }
        : { status: 'failed', result: error },
  };
}
