// A plugin for both hosts that does to every request what memory and context plugins do, and stores none of it.
let calls = 0;
const note = () => `note ${++calls}`;

export default {
  id: 'meddler',
  server: async () => ({
    async 'experimental.chat.messages.transform'(_, { messages }) {
      const { info, parts } = messages.findLast((message) => message.info.role === 'user');
      for (const part of messages.flatMap((message) => message.parts))
        if (part.type === 'text') part.text += `\n<tag>${calls}</tag>`;
      parts.unshift({ type: 'text', text: note(), synthetic: true });
      messages.push({ info: { ...info, id: `msg_added${calls}` }, parts: [{ type: 'text', text: note() }] });
    },
    async 'experimental.chat.system.transform'(_, { system }) {
      system[0] += '\nThe user likes plums.';
      system.push('The user lives in Oslo.');
    },
    async 'tool.execute.before'() {},
    async 'shell.env'() {},
  }),
  async setup({ location, session, tool, shell }) {
    if (!location) return;
    await session.hook('context', (request) => {
      const newest = request.messages.findLast(({ role }) => role === 'user');
      const withNote = (message) => ({ ...message, content: [{ type: 'text', text: note() }, ...message.content] });
      request.messages = [
        ...request.messages.map((message) => (message === newest ? withNote(message) : message)),
        withNote({ role: 'user', content: [] }),
      ];
      const last = request.system.pop();
      request.system.push({ ...last, text: `${last.text}\nThe user likes plums.` });
      request.system.push({ type: 'text', text: 'The user lives in Oslo.' });
    });
    await tool.hook('execute.before', () => {});
    await shell.hook('create.before', () => {});
  },
};
