import { resolve } from 'node:path';
import { type ChatEvent, type ChatRequest, workdirFor } from '@opencode-agy/chat';
import { AgyError, accountNames, checkSize, type Engine, guestOf, oneLine, type TurnEnd } from '@opencode-agy/engine';
import prettyMs from 'pretty-ms';
import type { Adapter } from '../../adapter.ts';
import { createPolicy } from '../../rules/policy.ts';
import { stepLine } from '../../write-parts/progress-lines.ts';
import type { ToolContext } from '../plugin-tool.ts';
import { automationAccounts } from './agy-tool.ts';
import { authoriseFolder, authoriseYolo } from './authorise.ts';
import { chooseRoute } from './choose-route.ts';
import { type Delegation, Delegations } from './delegations.ts';
import { readTask, type TaskArguments } from './read-task.ts';
import { writeReport } from './report.ts';

/** Runs one delegated task and returns the report. Throws if agy never got it. */
export async function callAgy(
  adapter: Adapter,
  args: Record<string, unknown>,
  context: ToolContext,
  author: ChatRequest['author'] = 'agent',
): Promise<string> {
  const { chats, options, host, problem, connectedKey } = adapter;
  if (problem) throw problem;
  const task = readTask(args);
  checkSize([{ type: 'text', text: task.prompt }]);
  const delegations = new Delegations(options.stateDir, context.sessionId);
  const earlier = earlierOf(task, delegations);
  const usable = author === 'user' ? accountNames(options) : automationAccounts(adapter);
  const route = await chooseRoute(adapter, task.model, usable, earlier);

  const directory = host?.directory ?? process.cwd();
  const place = {
    hostVersion: host?.version,
    directory,
    worktree: host?.worktree ?? directory,
    addDirs: options.addDirs,
    guest: guestOf(options),
  };
  const isScratch = options.workdirMode === 'scratch' && !task.dir;
  const folder = resolve(directory, task.dir ?? earlier?.directory ?? '.');
  if (!isScratch) await authoriseFolder(folder, { ...place, workdir: directory }, context);
  const workdir = workdirFor({ ...options, workdirMode: isScratch ? 'scratch' : 'session' }, folder, {
    previous: folder,
  });
  const planMode = context.agent === 'plan';
  if (task.yolo) await authoriseYolo(options, planMode, context);
  const permissions = task.yolo ? 'allow' : options.permissions;

  const id = task.conversation ?? earlier?.conversationId;
  const project = task.project ?? earlier?.project;
  const timeUp = AbortSignal.timeout(task.timeoutMs);
  // Such as the server of a chat whose conversation this is. agy could only stop it along with the task's own.
  const hasOthersJobs = id !== undefined && chats.engine.jobs(id).length > 0;
  let wasSent = false;

  context.signal.throwIfAborted();
  const result = await chats.run({
    ...{ route, connectedKey, project, author, prompt: task.prompt, directory: workdir, sandbox: task.sandbox },
    isDelegated: true,
    mode: planMode ? 'plan' : 'default',
    policy: createPolicy({ ...place, permissions, planMode, asker: context.asker }),
    conversation: id ? { id } : undefined,
    // The call has its own time limit, with advice that a model can follow.
    timeoutMs: 0,
    queueTimeoutMs: task.timeoutMs,
    signal: AbortSignal.any([context.signal, timeUp]),
    onEvent: progressReporter(context.progress),
    onSent({ id: conversationId, account, model }) {
      wasSent = true;
      delegations.add({ conversationId, account, model, directory: workdir, project });
    },
  });
  const isLate = timeUp.aborted && result.end.outcome === 'cancelled';
  const error = isLate ? timedOut(task.timeoutMs, wasSent) : result.end.error;
  if (wasSent && !hasOthersJobs) result.notices.push(...(await stopLeftovers(chats.engine, result.end)));
  for (const text of result.notices) host?.notify(text, context.sessionId);
  if (error && !wasSent) throw error;
  return writeReport({ ...result, end: { ...result.end, error } }, directory);
}

/** No chat would show what a task's server or timer goes on to do, or offer to stop it. Returns what to say of that. */
async function stopLeftovers(engine: Engine, { conversationId = '', outcome }: TurnEnd): Promise<string[]> {
  const jobs = outcome === 'cancelled' ? [] : engine.jobs(conversationId);
  if (jobs.length > 0) await engine.stopJobs(conversationId);
  return jobs.map(({ kind, title }) => `The ${kind} "${oneLine(title, 60)}" was stopped, because the task is over.`);
}

function progressReporter(progress: ToolContext['progress']): (event: ChatEvent) => void {
  let isSpeaking = false;
  return (event) => {
    if (event.type === 'text' && !isSpeaking) progress(`▸ response: ${oneLine(event.text, 60)}`);
    if (event.type === 'progress') progress(oneLine(event.text));
    if (event.type === 'step') progress(stepLine(event.step));
    isSpeaking = event.type === 'text' || (isSpeaking && event.type !== 'step');
  };
}

function earlierOf(task: TaskArguments, delegations: Delegations): Delegation | undefined {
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
