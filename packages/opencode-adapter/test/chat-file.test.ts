import { expect, test } from 'vitest';
import { forOpenCode2 } from '../src/import/chat-file.ts';
import { toMessages } from '../src/import/to-messages.ts';

test('an imported chat marks the end of each turn for OpenCode 2', () => {
  const turn = [
    { role: 'user' as const, text: 'Hello.' },
    { role: 'assistant' as const, text: 'Hi.', steps: [] },
  ];
  const messages = toMessages([...turn, ...turn], '/project');
  const chat = forOpenCode2({ id: 'ses_1', title: 'Hello', directory: '/project', modelId: 'default', messages });
  const types = ['user', 'assistant', 'idle', 'user', 'assistant', 'idle'];
  expect(chat).toMatchObject({ messages: types.map((type) => ({ type })) });
});
