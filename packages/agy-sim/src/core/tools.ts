import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { prepareMcpTool } from '../mcp/mcp-tool.ts';
import type { Image } from '../records.ts';
import { since } from '../runtime/version.ts';
import type { ToolStep } from '../steps.ts';
import { runCommand } from './run-command.ts';
import type { Turn } from './turn.ts';
import type { Question, ToolCall, ToolOutcome } from './view.ts';

export type ToolResult = ToolOutcome & { images?: Image[] };

export interface Tool extends Omit<ToolCall, 'id' | 'index' | 'startedAt'> {
  /** Why the model cannot use it. */
  refusal?: string;
  run(call: ToolCall): ToolResult | Promise<ToolResult>;
}

const ACTIONS: Record<string, NonNullable<Tool['permission']>['action']> = {
  edit: 'write_file',
  delete: 'write_file',
  move: 'write_file',
  execute: 'command',
  fetch: 'read_url',
};

export function prepareTool(turn: Turn, step: ToolStep): Tool {
  if ('mcp' in step) return prepareMcpTool(turn, step.mcp, step.args ?? {});
  const tool = builtInTool(turn, step);
  const allowed = turn.session.agent?.tools?.includes(tool.name) ?? true;
  // A `tool` step is shown whatever the agent, so that a test can play a leak.
  return allowed || 'tool' in step ? tool : { ...tool, refusal: `unknown tool: ${tool.name}` };
}

function builtInTool(turn: Turn, step: Exclude<ToolStep, { mcp: string }>): Tool {
  const { cwd } = turn.session;
  if ('read' in step) return readTool(resolve(cwd, step.read));
  if ('write' in step) return writeTool(resolve(cwd, step.write), step.content);
  if ('edit' in step) return editTool(resolve(cwd, step.edit), step.from, step.to);
  if ('ask' in step) return questionTool(turn, step);
  if ('run' in step) {
    return {
      name: 'run_command',
      kind: 'execute',
      title: step.run,
      input: { CommandLine: step.run, WaitMsBeforeAsync: step.background ? 500 : 5000, toolSummary: 'Run a command' },
      permission: { action: 'command', target: step.run },
      run: () => runCommand(turn, step),
    };
  }
  if ('fetch' in step) {
    const input = { Url: step.fetch };
    return namedTool({ tool: 'read_url_content', kind: 'fetch', input, output: `The simulator has no network.` });
  }
  if ('subagent' in step) {
    const subagents = [{ type_name: 'self', role: step.role ?? 'Helper', initial_prompt: step.subagent }];
    return namedTool({ tool: 'invoke_subagent', input: { subagents } });
  }
  return namedTool(step);
}

function readTool(path: string): Tool {
  return {
    ...fileCall(path, 'read'),
    ...(hasNewNames()
      ? { name: 'read_file', input: { Path: path } }
      : { name: 'view_file', input: { AbsolutePath: path } }),
    run() {
      const bytes = readFileSync(path);
      const result = bytes.toString();
      return { status: 'completed', result, summary: `${result.split('\n').length} lines, ${bytes.length} bytes` };
    },
  };
}

function writeTool(path: string, content: string): Tool {
  return {
    ...fileCall(path, 'edit'),
    ...(hasNewNames()
      ? { name: 'write_file', input: { Content: content, Path: path } }
      : { name: 'write_to_file', input: { CodeContent: content, TargetFile: path } }),
    diff: { path, newText: content },
    run() {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return { status: 'completed', result: `Created file ${path}.` };
    },
  };
}

function editTool(path: string, from: string, to: string): Tool {
  return {
    ...fileCall(path, 'edit'),
    ...(hasNewNames()
      ? { name: 'edit_file', input: { Path: path, Replacement: to, Target: from } }
      : { name: 'replace_file_content', input: { ReplacementContent: to, TargetContent: from, TargetFile: path } }),
    diff: { path, newText: to, oldText: from },
    run() {
      const before = readFileSync(path, 'utf8');
      if (!before.includes(from)) throw new Error(`target content not found in ${path}`);
      const after = before.replace(from, () => to);
      writeFileSync(path, after);
      return { status: 'completed', result: `Edited file ${path}.` };
    },
  };
}

function questionTool(turn: Turn, question: Question): Tool {
  const questions = [
    { is_multi_select: question.multiple ?? false, options: question.options, question: question.ask },
  ];
  return {
    ...namedTool({ tool: 'ask_question', input: { questions } }),
    async run(call) {
      const answer = await turn.view.ask(call, question, turn.signal);
      return { status: 'completed', result: answer ?? 'The user skipped the question.' };
    },
  };
}

function namedTool({
  tool: name,
  input = {},
  kind = 'other',
  output,
  error,
}: Extract<ToolStep, { tool: string }>): Tool {
  const action = name.startsWith('mcp_') ? 'mcp' : ACTIONS[kind];
  const target = String(input.CommandLine ?? input.Path ?? input.TargetFile ?? input.Url ?? name);
  return {
    name,
    kind,
    input,
    title: `Run ${name}`,
    permission: action && { action, target },
    run: () =>
      error === undefined
        ? { status: 'completed', result: output ?? '', summary: output }
        : { status: 'failed', result: error },
  };
}

function fileCall(path: string, kind: 'read' | 'edit'): Pick<Tool, 'kind' | 'title' | 'path' | 'permission'> {
  const permission = kind === 'edit' ? ({ action: 'write_file', target: path } as const) : undefined;
  return { kind, title: `File ${basename(path)}`, path, permission };
}

function hasNewNames(): boolean {
  return since('1.4');
}
