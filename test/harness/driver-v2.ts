import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ChatDriver, Driver, Model, Permission, Question, Selection } from './driver.ts';
import type { Request } from './http.ts';
import { type MessageV2, readMessages } from './messages-v2.ts';
import { splitModel } from './model-name.ts';
import { until } from './until.ts';

interface Session {
  id: string;
  title?: string;
  agent?: string;
  model?: { providerID: string; id: string; variant?: string };
  revert?: { messageID: string };
}

interface ModelV2 extends Pick<Model, 'id' | 'name' | 'limit'> {
  providerID: string;
  variants: { id: string }[];
  capabilities: { input: string[] };
}

interface PermissionV2 {
  id: string;
  action: string;
  resources: string[];
  save?: string[];
  metadata?: Permission['metadata'];
}

interface Form {
  id: string;
  fields: { key: string; type: string; title: string; description: string; options?: { label: string }[] }[];
}

type Event = { type: string; data: { sessionID: string; delta: string } };

export function driverV2(raw: Request): Driver {
  const request: Request = async <T>(method: string, path: string, body?: unknown) =>
    (await raw<{ data: T } | undefined>(method, `/api${path}`, body))?.data as T;

  return {
    eventsPath: '/api/event',
    delta(event) {
      const { type, data } = event as Event;
      return /^session\.(text|reasoning)\.delta$/.test(type) ? { chatId: data.sessionID, text: data.delta } : undefined;
    },
    async models(directory) {
      const path = `/model?location[directory]=${encodeURIComponent(directory)}`;
      const models = await until('the host to activate its plugins', () =>
        request<ModelV2[]>('GET', path).catch(unlessActivating),
      );
      return models.map(readModel);
    },
    async createChat(directory, title) {
      return (await request<Session>('POST', '/session', { title, location: { directory } })).id;
    },
    chat: (id, directory) => chatV2(request, raw, id, directory),
  };
}

/** The host waits 5 s for all its plugins, its own included. On a busy machine it then answers "not yet". */
function unlessActivating(error: Error): undefined {
  if (!error.message.includes('did not finish activating')) throw error;
}

function chatV2(request: Request, raw: Request, id: string, directory: string): ChatDriver {
  const path = `/session/${id}`;
  const info = () => request<Session>('GET', path);

  /** Each switch is recorded in the chat, so only real changes are sent. */
  async function select({ model, variant, agent }: Selection): Promise<void> {
    const current = await info();
    if (agent && agent !== current.agent) await request('POST', `${path}/agent`, { agent });
    if (!model) return;
    const { providerID, modelID } = splitModel(model);
    const sameModel = current.model?.providerID === providerID && current.model.id === modelID;
    if (sameModel && (current.model?.variant ?? 'default') === (variant ?? 'default')) return;
    await request('POST', `${path}/model`, { model: { providerID, id: modelID, variant } });
  }

  async function post(action: string, selection: Selection, body: object): Promise<void> {
    await select(selection);
    await request('POST', `${path}/${action}`, body);
  }

  async function stored(query = 'order=asc'): Promise<MessageV2[]> {
    type Page = { data: MessageV2[]; cursor: { next?: string } };
    const { data, cursor } = await raw<Page>('GET', `/api${path}/message?limit=200&${query}`);
    if (data.length < 200 || !cursor.next) return data;
    return [...data, ...(await stored(`cursor=${encodeURIComponent(cursor.next)}`))];
  }

  return {
    submit(text, { files = [], mentions = [], queue, ...selection }) {
      const attached = files.map((file) => ({ uri: pathToFileURL(resolve(directory, file)), name: basename(file) }));
      const agents = mentions.map((name) => ({ name }));
      return post('prompt', selection, { text, files: attached, agents, delivery: queue ? 'queue' : 'steer' });
    },
    idle: () => request('POST', `/experimental${path}/wait`),
    stop: () => request('POST', `${path}/interrupt`),
    revert: (messageID) => request('POST', `${path}/revert/stage`, { messageID }),
    fork: async () => (await request<Session>('POST', `${path}/fork`, {})).id,
    compact: (selection) => post('compact', selection, {}),
    async shell(command, selection) {
      const shells = async () => (await stored()).filter((message) => message.type === 'shell');
      await post('shell', selection, { command });
      await until('the command to end', async () => (await shells()).every(({ status }) => status !== 'running'));
    },
    command: (name, text, selection) => post('command', selection, { name, text }),
    title: async () => (await info()).title,
    rename: (title) => request('PATCH', path, { title }),
    async messages() {
      // Undone messages stay in the list until the next one is sent.
      const [{ revert }, all] = await Promise.all([info(), stored()]);
      const cut = all.findIndex((message) => message.id === revert?.messageID);
      return readMessages(cut < 0 ? all : all.slice(0, cut));
    },
    children: async () => (await request<Session[]>('GET', `/session?parentID=${id}&order=asc`)).map(({ id }) => id),
    async permissions() {
      const pending = await request<PermissionV2[]>('GET', `${path}/permission`);
      return pending.map((item) => readPermission(request, `${path}/permission/${item.id}`, item));
    },
    async questions() {
      const pending = await request<Form[]>('GET', `${path}/form`);
      return pending.map((form) => readQuestion(request, `${path}/form/${form.id}`, form));
    },
  };
}

function readModel({ providerID, id, name, variants, limit, capabilities }: ModelV2): Model {
  return { id: `${providerID}/${id}`, name, variants: variants.map(({ id }) => id), limit, input: capabilities.input };
}

function readPermission(request: Request, path: string, asked: PermissionV2): Permission {
  return {
    action: asked.action,
    patterns: asked.resources,
    always: asked.save ?? [],
    metadata: asked.metadata ?? {},
    reply: (decision, message) => request('POST', `${path}/reply`, { decision, message }),
  };
}

function readQuestion(request: Request, path: string, { fields }: Form): Question {
  return {
    questions: fields.map(({ description, title, options = [] }) => ({
      question: description,
      header: title,
      options: options.map((option) => option.label),
    })),
    answer(...labels) {
      const values = fields.map(({ key, type }, index) => {
        const chosen = [labels[index] ?? []].flat();
        return [key, type === 'multiselect' ? chosen : chosen[0]];
      });
      return request('POST', `${path}/reply`, { answer: Object.fromEntries(values) });
    },
    dismiss: () => request('DELETE', path),
  };
}
