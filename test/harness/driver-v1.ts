import { basename, extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ChatDriver, Driver, Model, Permission, Question } from './driver.ts';
import type { Request } from './http.ts';
import { type MessageV1, readMessages } from './messages-v1.ts';
import { splitModel } from './model-name.ts';
import { until } from './until.ts';

interface Session {
  id: string;
  title: string;
  revert?: { messageID: string };
}

interface ModelV1 extends Pick<Model, 'id' | 'name' | 'limit'> {
  providerID: string;
  variants?: object;
  capabilities: { input: Record<string, boolean> };
}

interface Asked {
  id: string;
  sessionID: string;
}

type PermissionV1 = Asked & { permission: string } & Pick<Permission, 'patterns' | 'always' | 'metadata'>;
type QuestionV1 = Asked & { questions: { question: string; header: string; options: { label: string }[] }[] };
type Event = { payload: { type: string; properties: { sessionID: string; delta: string } } };

const mediaTypes: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.pdf': 'application/pdf',
};

export function driverV1(request: Request): Driver {
  const within =
    (directory: string): Request =>
    (method, path, body) =>
      request(method, `${path}?directory=${encodeURIComponent(directory)}`, body);

  return {
    eventsPath: '/global/event',
    delta(event) {
      const { type, properties } = (event as Event).payload;
      return type === 'message.part.delta' ? { chatId: properties.sessionID, text: properties.delta } : undefined;
    },
    async models(directory) {
      type Listing = { providers: { models: Record<string, ModelV1> }[] };
      const { providers } = await within(directory)<Listing>('GET', '/config/providers');
      return providers.flatMap((provider) => Object.values(provider.models).map(readModel));
    },
    createChat: async (directory, title) => (await within(directory)<Session>('POST', '/session', { title })).id,
    chat: (id, directory) => chatV1(within(directory), id, directory),
  };
}

function chatV1(request: Request, id: string, directory: string): ChatDriver {
  const path = `/session/${id}`;
  const info = () => request<Session>('GET', path);
  const stored = () => request<MessageV1[]>('GET', `${path}/message`);
  const userIds = async () => (await stored()).flatMap(({ info }) => (info.role === 'user' ? info.id : []));
  const asked = async <T extends Asked>(kind: string) =>
    (await request<T[]>('GET', `/${kind}`)).filter((item) => item.sessionID === id);
  let turns: Promise<unknown> = Promise.resolve();

  /** These requests last as long as the turn, so that the stored message is the only sign that one was taken. */
  async function begin(action: string, body: object): Promise<void> {
    const earlier = await userIds();
    let ended = false;
    const turn = request('POST', `${path}/${action}`, body);
    turns = Promise.allSettled([turns, turn]).then(() => turn);
    turns.catch(() => {});
    const end = () => (ended = true);
    turn.then(end, end);
    await until('the host to take the message', async () => {
      return ended || (await userIds()).some((user) => !earlier.includes(user));
    });
  }

  return {
    async submit(text, { model, variant, agent, files = [], mentions = [], queue }) {
      if (queue) throw new Error('OpenCode 1 has no queue: a message sent during a turn always steers.');
      const parts = [
        { type: 'text', text },
        ...files.map((file) => filePart(resolve(directory, file))),
        ...mentions.map((name) => ({ type: 'agent', name })),
      ];
      await begin('message', { model: model && splitModel(model), variant, agent, parts });
    },
    async idle() {
      // The failure of a request is reported once, to whoever waits for that turn.
      const current = turns;
      await current.finally(() => {
        if (turns === current) turns = Promise.resolve();
      });
      await until('the chat to be idle', async () => !(id in (await request<object>('GET', '/session/status'))));
    },
    stop: () => request('POST', `${path}/abort`, {}),
    revert: (messageID) => request('POST', `${path}/revert`, { messageID }),
    fork: async () => (await request<Session>('POST', `${path}/fork`, {})).id,
    compact: ({ model = '' }) => begin('summarize', splitModel(model)),
    shell: (command, { model, agent = 'build' }) =>
      request('POST', `${path}/shell`, { command, agent, model: model && splitModel(model) }),
    command: (command, args, selection) => begin('command', { command, arguments: args, ...selection }),
    title: async () => (await info()).title,
    rename: (title) => request('PATCH', path, { title }),
    async messages() {
      // Undone messages stay in the list until the next one is sent.
      const [{ revert }, all] = await Promise.all([info(), stored()]);
      const cut = all.findIndex((message) => message.info.id === revert?.messageID);
      return readMessages(cut < 0 ? all : all.slice(0, cut));
    },
    children: async () => (await request<Session[]>('GET', `${path}/children`)).map((child) => child.id),
    permissions: async () => (await asked<PermissionV1>('permission')).map((item) => readPermission(request, item)),
    questions: async () => (await asked<QuestionV1>('question')).map((item) => readQuestion(request, item)),
  };
}

function filePart(path: string) {
  const mime = mediaTypes[extname(path)] ?? 'text/plain';
  return { type: 'file', mime, filename: basename(path), url: pathToFileURL(path).href };
}

function readModel({ providerID, id, name, variants = {}, limit, capabilities }: ModelV1): Model {
  const input = Object.keys(capabilities.input).filter((modality) => capabilities.input[modality]);
  return { id: `${providerID}/${id}`, name, variants: Object.keys(variants), limit, input };
}

function readPermission(request: Request, { id, permission, patterns, always, metadata }: PermissionV1): Permission {
  return {
    action: permission,
    patterns,
    always,
    metadata,
    reply: (reply, message) => request('POST', `/permission/${id}/reply`, { reply, message }),
  };
}

function readQuestion(request: Request, { id, questions }: QuestionV1): Question {
  return {
    questions: questions.map(({ question, header, options }) => ({
      question,
      header,
      options: options.map((option) => option.label),
    })),
    answer: (...labels) => request('POST', `/question/${id}/reply`, { answers: labels.map((one) => [one].flat()) }),
    dismiss: () => request('POST', `/question/${id}/reject`, {}),
  };
}
