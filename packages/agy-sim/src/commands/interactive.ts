import split2 from 'split2';
import { HeadlessChat } from '../headless/headless-chat.ts';
import { startSession } from '../headless/start.ts';
import { reloadScenario } from '../runtime/control.ts';
import { onSignal, shutDown } from '../runtime/exit.ts';
import { write } from '../runtime/output.ts';

/** Stands in for agy's own screen: enough to go on with a conversation from a terminal. */
export async function chat(): Promise<never> {
  const session = await startSession();
  const turns = new HeadlessChat(session);
  onSignal((signal) => shutDown(0, signal));
  write(`agy simulator\nConversation: ${session.conversation.id}\nFolder: ${session.cwd}\nType /exit to leave.\n> `);
  for await (const line of process.stdin.pipe(split2())) {
    reloadScenario();
    if (line.trim() === '/exit') break;
    if (line.trim()) await turns.answer(line);
    write('> ');
  }
  return shutDown(0, 'done');
}
