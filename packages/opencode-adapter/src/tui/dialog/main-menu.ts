import type { ChatState } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { browse } from './browse.ts';
import { conversationActions, idLine } from './conversation-actions.ts';
import { type Action, runMenu } from './menu.ts';
import { showPage } from './page.ts';
import { runningWork } from './work.ts';

/** The Alt+A dialog. */
export async function mainMenu(shell: Shell): Promise<void> {
  const outcome = await runMenu(shell, async () => {
    const state = await ask(shell, 'state');
    const { conversation, model, account, hasQuota, jobs } = state;
    const nothing = shell.sessionId() ? 'This chat has no agy conversation yet' : 'No chat is open';
    const actions: (Action | false | undefined)[] = [
      jobs.length > 0 && {
        title: `Running (${jobs.length})`,
        description: 'see or stop it',
        value: () => runningWork(shell),
      },
      ...(conversation ? conversationActions(shell, conversation) : []),
      { title: 'Browse conversations', description: 'read, link or import one', value: () => browse(shell) },
      conversation && { title: 'Start a new conversation', value: () => startAfresh(shell) },
      { title: 'Status', description: 'limiter and breaker', value: () => showStatus(shell, account) },
      { title: 'Stats', description: 'requests, tokens and cost', value: () => showStats(shell) },
      hasQuota && { title: 'Usage', description: 'ask agy for the quota', value: () => showUsage(shell, account) },
    ];
    return {
      title: ['agy', model === 'default' ? 'its default model' : model, `${account} account`, stateInWords(state)]
        .filter(Boolean)
        .join(' · '),
      placeholder: conversation ? idLine(shell, conversation) : nothing,
      choices: actions.filter((action) => !!action),
    };
  });
  if (outcome === 'done') shell.close();
}

function stateInWords({ working, pausedUntil, queued, warm }: ChatState): string {
  if (pausedUntil) return 'paused';
  if (working) return queued > 0 ? `working, ${queued} queued` : 'working';
  return warm ? 'warm' : 'cold';
}

async function startAfresh(shell: Shell): Promise<'done'> {
  await ask(shell, 'unlink');
  shell.toast('The next message starts a new conversation, seeded from this chat.', 'info');
  return 'done';
}

async function showStatus(shell: Shell, account: string): Promise<'back'> {
  const title = `Status · ${account} account`;
  const action = 'reset the breaker and the spent quota';
  while (await showPage(shell, { title, text: (await ask(shell, 'status')).join('\n'), action })) {
    await ask(shell, 'reset');
    shell.toast('The breaker has been reset.', 'info');
  }
  return 'back';
}

async function showStats(shell: Shell): Promise<'back'> {
  const later = ask(shell, 'stats').then((lines) => lines.join('\n'));
  await showPage(shell, { title: 'Stats', text: 'Adding up…', later, note: 'More: opencode-agy stats --all' });
  return 'back';
}

async function showUsage(shell: Shell, account: string): Promise<'back'> {
  const later = ask(shell, 'usage').then((lines) => lines.join('\n'));
  await showPage(shell, { title: `Usage · ${account} account`, text: 'Asking agy…', later });
  return 'back';
}
