import type { ConversationRef } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { age } from '../sidebar/sidebar-lines.ts';
import { artifacts } from './artifacts.ts';
import { type Action, type MenuResult, runMenu } from './menu.ts';
import { openActions } from './open.ts';
import { showPage } from './page.ts';

/** What can be done with any conversation, the chat's own or another. */
export function conversationActions(shell: Shell, conversation: ConversationRef): Action[] {
  const reading = {
    title: 'Transcript',
    description: 'recent prompts and answers',
    value: () => transcript(shell, conversation),
  };
  const copyingId = { title: 'Copy the conversation id', value: () => copy(shell, 'Conversation id', conversation.id) };
  // agy cannot open one of the IDE's.
  if (conversation.app) return [reading, copyingId];
  return [
    ...openActions(shell, conversation),
    reading,
    { title: 'Artifacts', description: 'plans and walkthroughs', value: () => artifacts(shell, conversation) },
    {
      title: 'Copy the resume command',
      value: async () => copy(shell, 'Resume command', await ask(shell, 'resumeCommand', { conversation })),
    },
    copyingId,
  ];
}

/** For a menu's search field, which cuts off what does not fit. */
export const idLine = ({ renderer }: Shell, { id }: ConversationRef): string =>
  renderer.width < 64 ? id : `Conversation ${id}`;

async function transcript(shell: Shell, conversation: ConversationRef): Promise<MenuResult> {
  const entries = await ask(shell, 'transcript', { conversation });
  if (entries.length === 0) {
    await showPage(shell, { title: 'Transcript', text: 'agy has no transcript of this conversation.' });
    return 'back';
  }
  const choices = entries.reverse().map(({ role, text, at }): Action => {
    const speaker = role === 'user' ? 'You' : 'agy';
    return {
      title: `${speaker}: ${text.slice(0, 200).replace(/\s+/g, ' ')}`,
      footer: at ? age(at, Date.now()) : undefined,
      async value() {
        await showPage(shell, { title: role === 'user' ? 'Prompt' : 'Answer', text });
        return 'back';
      },
    };
  });
  return runMenu(shell, async () => ({ title: 'Transcript, newest first', choices }));
}

/** Both ways, because each reaches clipboards that the other does not, and neither says reliably that it failed. */
async function copy(shell: Shell, title: string, text: string): Promise<MenuResult> {
  shell.renderer.copyToClipboardOSC52(text);
  import('clipboardy').then((clipboard) => clipboard.default.write(text)).catch(() => {});
  await showPage(shell, { title, text, note: 'Sent to the clipboard. If it does not paste, select it here.' });
  return 'done';
}
