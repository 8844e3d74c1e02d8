import { resolve } from 'node:path';
import { AgyError, accountNames, type Content, checkSize } from '@opencode-agy/engine';
import prettyMs from 'pretty-ms';
import { workdirFor } from '../../provider/workdir.ts';
import { Gate } from '../../rules/gate.ts';
import type { Runtime } from '../../runtime.ts';
import type { ToolContext } from '../plugin-tool.ts';
import { automationAccounts } from './agy-tool.ts';
import { authoriseFolder, authoriseYolo } from './authorise.ts';
import { chooseRoute } from './choose-route.ts';
import { type Delegation, Delegations } from './delegations.ts';
import { followTurn } from './follow-turn.ts';
import { readTask, type Task } from './read-task.ts';
import { writeReport } from './report.ts';

/** Runs one delegated task and returns the report. Throws if agy never got it. */
export async function callAgy(
  runtime: Runtime,
  args: Record<string, unknown>,
  context: ToolContext,
  author: 'model' | 'user' = 'model',
): Promise<string> {
  const { engine, options, host, problem, connectedKey } = runtime;
  if (problem) throw problem;
  const task = readTask(args);
  const content: Content[] = [{ type: 'text', text: task.prompt }];
  checkSize(content);
  const delegations = new Delegations(options.stateDir, context.sessionId);
  const earlier = earlierOf(task, delegations);
  const usable = author === 'user' ? accountNames(options) : automationAccounts(runtime);
  const route = await chooseRoute(runtime, task.model, usable, earlier);

  const directory = host?.directory ?? process.cwd();
  const place = { hostVersion: host?.version, directory, worktree: host?.worktree ?? directory };
  const isScratch = options.workdirMode === 'scratch' && !task.dir;
  const folder = resolve(directory, task.dir ?? earlier?.directory ?? '.');
  if (!isScratch) await authoriseFolder(folder, { ...place, workdir: directory }, context);
  const workdir = workdirFor({ ...options, workdirMode: isScratch ? 'scratch' : 'session' }, folder, folder);
  const planMode = context.agent === 'plan';
  if (task.yolo) await authoriseYolo(options, planMode, context);
  const permissions = task.yolo ? 'allow' : options.permissions;

  const id = task.conversation ?? earlier?.conversationId;
  const project = task.project ?? earlier?.project;
  let wasSent = false;
  context.signal.throwIfAborted();
  const turn = engine.start({
    ...{ route, connectedKey, project, directory: workdir, sandbox: task.sandbox },
    lane: 'automated',
    automation: author === 'model' ? 'A task that another model hands to agy' : undefined,
    mode: planMode ? 'plan' : 'default',
    skipPermissions: permissions === 'allow' && !planMode,
    // The call has its own time limit, below, with advice that a model can follow.
    timeoutMs: 0,
    queueTimeoutMs: task.timeoutMs,
    plan: (account) => ({
      resume: id ? { id, required: true } : undefined,
      compose: ({ fit }) => fit(content),
      onSent: (sent) => {
        wasSent = true;
        delegations.add({ conversationId: sent.id, account, model: turn.result.model, directory: workdir, project });
      },
    }),
  });
  const stop = (): void => turn.cancel();
  const timer = setTimeout(() => turn.cancel(timedOut(task.timeoutMs, wasSent)), task.timeoutMs);
  context.signal.addEventListener('abort', stop);
  try {
    const notices: string[] = [];
    const notice = (text: string): void => void notices.push(text);
    const gate = new Gate({ ...place, workdir, permissions, planMode, asker: context.asker, notice });
    const work = await followTurn(turn, gate, workdir, context.progress);
    notices.push(...work.notices);
    for (const text of notices) host?.notify(text, context.sessionId);
    if (work.end.error && !wasSent) throw work.end.error;
    return writeReport({ ...work, notices }, directory);
  } finally {
    clearTimeout(timer);
    context.signal.removeEventListener('abort', stop);
    stop();
  }
}

function earlierOf(task: Task, delegations: Delegations): Delegation | undefined {
  if (task.conversation) return delegations.read().find(({ conversationId }) => conversationId === task.conversation);
  if (!task.continue) return undefined;
  const [last] = delegations.read();
  if (last) return last;
  const message = 'This chat has handed agy no task yet, so there is nothing to continue. Leave out `continue`.';
  throw new AgyError({ kind: 'bad-input', message });
}

function timedOut(ms: number, wasSent: boolean): AgyError {
  const message = wasSent
    ? `agy was stopped at the time limit of ${prettyMs(ms)}. Call again with \`continue\` to let it go on.`
    : `The time limit of ${prettyMs(ms)} ran out before agy could take the task. Call again with a longer \`timeout\`.`;
  return new AgyError({ kind: 'timeout', message });
}
