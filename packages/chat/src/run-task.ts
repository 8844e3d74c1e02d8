import { type Content, checkSize, type Delivery, type Engine, type TurnEnd } from '@opencode-agy/engine';
import type { WorkEvent } from './request.ts';
import { startTurn, type TurnStart } from './start-turn.ts';
import { artifactText, type Supervisor, supervise } from './supervise.ts';

/** One prompt that belongs to no chat's history. */
export interface Task extends Omit<TurnStart, 'plan' | 'jsonSchema' | 'review'> {
  prompt: string;
  /** The conversation to go on in. The task fails if agy has lost it, or if its stamp is another. */
  conversation?: { id: string; stamp?: string };
  signal?: AbortSignal;
  onEvent?(event: WorkEvent): void;
  /** Runs one of `tools`. */
  callTool?: Supervisor['callTool'];
  /** Called once agy has the prompt. */
  onSent?(sent: { id: string; stamp: string; account: string; model?: string }): void;
}

export interface TaskResult {
  end: TurnEnd;
  /** What agy said before, between and after its steps. */
  passages: string[];
  /** The files that it changed. */
  files: string[];
  notices: string[];
}

/** Runs a task to its end. A failure is in the result; only a prompt past the size limit throws. */
export async function runTask(engine: Engine, task: Task): Promise<TaskResult> {
  const { prompt, conversation, signal, onEvent, onSent, callTool, ...start } = task;
  const content: Content[] = [{ type: 'text', text: prompt }];
  checkSize(content);
  const plan = (account: string): Delivery => ({
    resume: conversation && { ...conversation, required: true },
    compose: ({ fit }) => fit(content),
    onSent: (sent) => onSent?.({ ...sent, account, model: turn.result.model }),
  });
  const turn = startTurn(engine, { ...start, plan });
  const cancel = (): void => turn.cancel();
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();

  const passages = [''];
  const files = new Set<string>();
  const notices: string[] = [];
  // agy's process does not keep ours alive.
  const keepAlive = setInterval(() => {}, 60_000);
  const end = await supervise(turn, {
    policy: task.policy,
    callTool,
    showArtifact: (artifact) => passages.push(artifactText(artifact), ''),
    emit(event) {
      if (event.type === 'text') passages[passages.length - 1] += event.text;
      if (event.type === 'notice') notices.push(event.text);
      if (event.type === 'step' && !event.step.subagent) passages.push('');
      if (event.type === 'step' && event.step.diff && event.step.action.kind === 'edit')
        files.add(event.step.action.path);
      onEvent?.(event);
    },
  }).finally(() => clearInterval(keepAlive));
  signal?.removeEventListener('abort', cancel);
  return { end, passages: passages.flatMap((passage) => passage.trim() || []), files: [...files], notices };
}
