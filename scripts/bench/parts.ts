import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Chat } from '../../packages/opencode-adapter/src/history/chat.ts';
import { readCall } from '../../packages/opencode-adapter/src/read-call/read-call.ts';
import { openRuntime } from '../../packages/opencode-adapter/src/runtime.ts';
import { assistant, model, user } from './contenders.ts';
import { longChat } from './overhead.ts';
import { interleave, report, timed } from './report.ts';
import { measureAdmission, measureDialogData, measureStats } from './state.ts';

/** Single pieces of the product, from its source. */
export async function parts(): Promise<void> {
  const decisions = {
    '1,000 messages, 10 MB': deciding(1000, 1),
    'the same among 10,000 stored chats': deciding(1000, 10_000),
    '10,000 messages, 100 MB': deciding(10_000, 1),
  };
  report('Deciding what to send', await interleave(50, decisions));
  report('Admission by the limiter', {
    'one turn': await measureAdmission(),
    '16 at once': await measureAdmission(100, 16),
  });
  report('Statistics', { 'a year at 500 requests a day': await measureStats() });
  report("The dialog's data", { '5,000 conversations, a 50 MB transcript': await measureDialogData() });
}

function deciding(messages: number, storedChats: number): () => Promise<number> {
  const runtime = openRuntime([{ stateDir: mkdtempSync(join(tmpdir(), 'state-')) }]);
  const plan = (session: string, prompt: Chat['call']['prompt']): ReturnType<Chat['delivery']> => {
    const headers = { 'x-opencode-session-id': session, 'user-agent': 'opencode/1' };
    const chat = new Chat(runtime, readCall(model, { prompt, headers }, runtime.options));
    return chat.delivery(chat.route().account, '/project', { line() {}, notice() {} });
  };
  const history = [...longChat(messages), user('last')];
  for (let chat = 0; chat < storedChats; chat++)
    plan(`ses_${chat}`, chat > 0 ? [user('hi')] : history).onSent?.({ id: `c${chat}`, stamp: 's' });
  const next = [...history, assistant('ok'), user('new')];
  return () =>
    timed(() => {
      const delivery = plan('ses_0', next);
      if (delivery.resume?.id !== 'c0') throw new Error('The conversation was not found.');
      delivery.compose({ isNew: false, stage: () => '', fit: (content) => content });
    });
}
