import { AgyError, noUsage, oneLine, type Step, type TurnEnd } from '@opencode-agy/engine';
import type { PluginInput } from '@opencode-ai/plugin';
import type { Adapter } from '../adapter.ts';
import { providerId } from '../host.ts';
import { Delegations } from '../tools/delegate/delegations.ts';
import { writeReport } from '../tools/delegate/report.ts';
import { stepLine } from '../write-parts/progress-lines.ts';
import type { Selection } from './commands.ts';

/** A command cannot raise a permission prompt here, but a child chat can, and its prompts show in the parent. */
export async function askInChild(
  client: PluginInput['client'],
  adapter: Adapter,
  { sessionID: parentID, agent, model: selected }: Selection,
  { task, signal, progress }: { task: string; signal: AbortSignal; progress(line: string): void },
): Promise<string> {
  const title = `agy: ${oneLine(task, 50)}`;
  const { id } = (await client.session.create({ body: { parentID, title }, throwOnError: true })).data;
  let end: TurnEnd | undefined;
  const onTurn = (sessionId: string | undefined, ended: TurnEnd): void => {
    if (sessionId === id) end = ended;
  };
  const onStep = (sessionId: string | undefined, step: Step): void => {
    if (sessionId === id) progress(stepLine(step));
  };
  const stop = (): void => void client.session.abort({ path: { id } }).catch(() => {});
  signal.throwIfAborted();
  signal.addEventListener('abort', stop);
  adapter.chats.events.on('end', onTurn).on('step', onStep);
  adapter.sessions.typedByUser.add(id);
  try {
    const { variant, ...model } =
      selected.providerID === providerId ? selected : { providerID: providerId, modelID: 'default' };
    const body = { agent, model, variant, parts: [{ type: 'text' as const, text: task }] };
    await client.session.prompt({
      path: { id },
      body,
      throwOnError: true,
    });
  } finally {
    adapter.sessions.typedByUser.delete(id);
    adapter.chats.events.off('end', onTurn).off('step', onStep);
    signal.removeEventListener('abort', stop);
  }

  const messages = (await client.session.messages({ path: { id } })).data ?? [];
  const answers = messages.flatMap(({ info, parts }) => (info.role === 'assistant' ? { ...info, parts } : []));
  const failure = answers.findLast(({ error }) => error && error.name !== 'MessageAbortedError')?.error;
  const error = failure && new AgyError({ kind: 'failed', message: String(failure.data.message) });
  const [binding] = adapter.chats.bindings.read(id);
  if (!binding) throw error ?? new AgyError({ kind: 'failed', message: 'The task was stopped before agy had it.' });
  const { conversationId, account, model, directory } = binding;
  new Delegations(adapter.options.stateDir, parentID).add({ conversationId, account, model, directory });

  const parts = answers.flatMap((answer) => answer.parts);
  const passages = parts.flatMap((part) => (part.type === 'text' ? part.text : []));
  const files = [...new Set(parts.flatMap((part) => (part.type === 'patch' ? part.files : [])))];
  // A turn that is stopped may not have sent its end yet.
  const ended = {
    outcome: 'cancelled',
    usage: noUsage,
    ...(end as TurnEnd | undefined),
    conversationId,
    model,
    error,
  } as const;
  return writeReport({ end: ended, passages, files, notices: [] }, directory);
}
