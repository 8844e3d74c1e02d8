import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Session } from '../core/session.ts';
import { artifactsDir } from '../core/transcript.ts';
import { since } from '../runtime/version.ts';
import type { Json, StepWith } from '../script/steps.ts';
import { plainCall, type Tool } from './tool.ts';

const CHECKBOXES = { pending: ' ', in_progress: '/', done: 'x', completed: 'x' };

export function readTool({ cwd }: Session, { read, verbatim }: StepWith<'read'>): Tool {
  const path = resolve(cwd, read);
  const sent = verbatim ? read : path;
  return {
    ...fileCall(cwd, path, 'read'),
    ...named(['read_file', { Path: sent }], ['view_file', { AbsolutePath: sent }]),
    run() {
      const bytes = readExisting(path);
      const result = bytes.toString();
      return { status: 'completed', result, summary: `${result.split('\n').length} lines, ${bytes.length} bytes` };
    },
  };
}

export function writeTool({ cwd }: Session, { write, content, verbatim }: StepWith<'write'>): Tool {
  const path = resolve(cwd, write);
  const sent = verbatim ? write : path;
  const input = { Content: content, ...(existsSync(path) && { Overwrite: true }), Path: sent };
  return {
    ...fileCall(cwd, path, 'edit'),
    ...named(['write_file', input], ['write_to_file', { CodeContent: content, TargetFile: sent }]),
    invalid: isAbsolute(sent) ? undefined : `${sent} must be an absolute path`,
    diff: { path, newText: content },
    run() {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return { status: 'completed', result: `Created file ${path}.`, diff: { path, newText: content } };
    },
  };
}

/** The request shows the fragment, and the last update the whole file. */
export function editTool({ cwd }: Session, { edit, from, to, verbatim }: StepWith<'edit'>): Tool {
  const path = resolve(cwd, edit);
  const sent = verbatim ? edit : path;
  return {
    ...fileCall(cwd, path, 'edit'),
    ...named(
      ['edit_file', { Path: sent, Replacement: to, Target: from }],
      ['replace_file_content', { ReplacementContent: to, TargetContent: from, TargetFile: sent }],
    ),
    diff: { path, newText: to, oldText: from },
    run() {
      const oldText = readExisting(path).toString();
      if (!oldText.includes(from)) throw new Error(`target content not found in ${path}`);
      const newText = oldText.replace(from, () => to);
      writeFileSync(path, newText);
      return { status: 'completed', result: `Edited file ${path}.`, diff: { path, newText, oldText } };
    },
  };
}

/** A write into the conversation's own folder, which leaves a file of metadata beside it. */
export function artifactTool(session: Session, { artifact, content, summary = artifact }: StepWith<'artifact'>): Tool {
  const path = join(artifactsDir(session.conversation.id), artifact);
  const tool = writeTool(session, { write: path, content });
  const requestFeedback = artifact === 'implementation_plan.md';
  const ArtifactMetadata = { RequestFeedback: requestFeedback, Summary: summary, UserFacing: true };
  return {
    ...tool,
    input: { ArtifactMetadata, ...(since('1.4') ? { Content: content, Overwrite: true, Path: path } : tool.input) },
    run(call, closeLater) {
      const result = tool.run(call, closeLater);
      const metadata = { summary, updatedAt: new Date().toISOString(), requestFeedback, userFacing: true };
      writeFileSync(`${path}.metadata.json`, JSON.stringify(metadata));
      return result;
    },
  };
}

export function checklistTool(session: Session, { checklist }: StepWith<'checklist'>): Tool {
  if (since('1.5.16')) {
    const steps = checklist.map(({ status, title }) => ({ status, title }));
    return { ...plainCall('update_steps', { steps }), run: () => ({ status: 'completed', result: 'Steps updated.' }) };
  }
  const content = checklist.map(({ status, title }) => `- [${CHECKBOXES[status]}] ${title}\n`).join('');
  return artifactTool(session, { artifact: 'task.md', content, summary: 'The task list.' });
}

function fileCall(cwd: string, path: string, kind: 'read' | 'edit'): Omit<Tool, 'name' | 'input' | 'run'> {
  const action = kind === 'edit' ? 'write_file' : 'read_file';
  return { kind, title: `File ${relative(cwd, path)}`, path, permission: { action, target: path } };
}

function named(now: [string, Json], formerly: [string, Json]): Pick<Tool, 'name' | 'input'> {
  const [name, input] = since('1.4') ? now : formerly;
  return { name, input };
}

function readExisting(path: string): Buffer {
  if (!existsSync(path)) throw new Error('file does not exist');
  return readFileSync(path);
}
