import { basename } from 'node:path';
import type { ListedConversation } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { age } from '../sidebar/sidebar-lines.ts';
import { conversationActions, idLine } from './conversation-actions.ts';
import { type Action, type MenuResult, runMenu } from './menu.ts';
import { showPage } from './page.ts';

const maxRows = 50;

/** Every conversation can be found, but only the first matches are drawn. The list opens with its first page. */
export async function browse(shell: Shell): Promise<MenuResult> {
  const { total, page: all } = await ask(shell, 'browse');
  let isOpen = true;
  const loadRest = async (): Promise<void> => {
    while (isOpen && all.length < total) {
      const { page } = await ask(shell, 'browse', { offset: all.length });
      if (page.length === 0) return;
      all.push(...page);
    }
  };
  loadRest().catch(() => {});
  if (all.length === 0) {
    await showPage(shell, { title: 'Conversations', text: 'agy has no conversations yet.' });
    return 'back';
  }
  const hasAccounts = all.some(({ account }) => account !== all[0]?.account);
  const toAction = (conversation: ListedConversation): Action => {
    const { title, directory, account, app, saved, updatedAt } = conversation;
    const facts = [
      saved && 'OpenCode',
      app && 'IDE',
      hasAccounts && account,
      folderName(directory),
      updatedAt && age(updatedAt, Date.now()),
    ];
    return { title, footer: facts.filter(Boolean).join(' · '), value: () => conversationMenu(shell, conversation) };
  };
  const search = (query: string): Action[] => matching(all, query).slice(0, maxRows).map(toAction);
  const title = `Conversations (${total.toLocaleString('en')})`;
  return runMenu(shell, async () => ({
    title,
    placeholder: 'Search by title, folder or id',
    choices: search(''),
    search,
  })).finally(() => (isOpen = false));
}

function matching(all: ListedConversation[], query: string): ListedConversation[] {
  const words = query.toLowerCase().split(/\s+/);
  return all.filter(({ title, directory = '', account, id }) => {
    const text = `${title} ${directory} ${account}`.toLowerCase();
    // Only the start of an id, or any short number would match most of them.
    return words.every((word) => text.includes(word) || (word.length >= 4 && id.startsWith(word)));
  });
}

const folderName = (directory = ''): string =>
  basename(directory)
    .replace(/\p{Cc}/gu, '')
    .slice(0, 20);

function conversationMenu(shell: Shell, conversation: ListedConversation): Promise<MenuResult> {
  const title = shell.sessionId() ? 'Link to this chat' : 'Link to a new chat';
  const linking = { title, description: 'the next message continues it', value: () => link(shell, conversation) };
  const choices = [
    ...(conversation.app ? [] : [linking]),
    { title: 'Import as a chat', description: 'with its messages', value: () => importAsChat(shell, conversation) },
    ...conversationActions(shell, conversation),
  ];
  const placeholder = idLine(shell, conversation);
  return runMenu(shell, async () => ({ title: conversation.title.slice(0, 60), placeholder, choices }));
}

async function importAsChat(shell: Shell, conversation: ListedConversation): Promise<MenuResult> {
  shell.close();
  shell.toast('Importing…', 'info');
  const { sessionId, directory, isHere, notBound } = await ask(shell, 'import', { conversation });
  if (isHere) await shell.openChat(sessionId);
  const next = notBound ? `${notBound} The next message starts a new one from it.` : 'The next message continues it.';
  shell.toast(`Imported${isHere ? '' : ` into ${directory}`}. ${next}`, 'info');
  return 'done';
}

async function link(shell: Shell, conversation: ListedConversation): Promise<MenuResult> {
  const modelId = shell.modelId();
  const sessionId = shell.sessionId() ?? (await shell.newChat());
  const { otherAccount } = await ask(shell, 'link', { sessionId, modelId, conversation });
  const advice = otherAccount
    ? `Pick a model of the ${conversation.account} account to continue it.`
    : `The next message${modelId ? '' : ' to an agy model'} continues it.`;
  shell.toast(`Linked. ${advice}`, 'info');
  return 'done';
}
