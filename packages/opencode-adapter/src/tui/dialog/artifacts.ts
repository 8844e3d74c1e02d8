import type { ConversationRef } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { age } from '../sidebar/sidebar-lines.ts';
import { type Action, type MenuResult, runMenu } from './menu.ts';
import { showPage } from './page.ts';

/** The plans, checklists and walkthroughs that agy has written in a conversation. */
export async function artifacts(shell: Shell, conversation: ConversationRef): Promise<MenuResult> {
  const listed = await ask(shell, 'artifacts', { conversation });
  if (listed.length === 0) {
    await showPage(shell, { title: 'Artifacts', text: 'agy has written no plan or walkthrough in this conversation.' });
    return 'back';
  }
  const choices = listed.map(
    ({ name, path, summary, updatedAt }): Action => ({
      title: name,
      description: summary,
      footer: age(updatedAt, Date.now()),
      async value() {
        // The path is longer than a line, and would else be broken inside the id.
        const note = path.replace(conversation.id, '\n$&');
        await showPage(shell, { title: name, text: await ask(shell, 'artifact', { conversation, name }), note });
        return 'back';
      },
    }),
  );
  return runMenu(shell, async () => ({ title: 'Artifacts', choices }));
}
