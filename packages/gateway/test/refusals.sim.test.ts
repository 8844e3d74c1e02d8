import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { image, key, model, paths, startRig, user } from './rig.ts';

const rig = await startRig();
afterAll(rig.close);
const valid = { model, messages: [{ role: 'user', content: 'hi' }], input: 'hi' };

/** `fetch` lets nobody set Host, or stop in mid-body. */
async function statusOf(headers: Record<string, string>, body: string | Buffer = '') {
  const sent = request(rig.url() + paths.messages, { method: 'POST', headers: { 'x-api-key': key, ...headers } });
  sent.on('error', () => {}).write(body);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  sent.destroy();
  return response.statusCode;
}

describe('nothing reaches agy', () => {
  afterAll(() => expect(rig.sim.prompts()).toEqual([]));

  test.each([...Object.values(paths), '/v1/messages/count_tokens', '/elsewhere'])(
    'without the key, at %s',
    async (path) => {
      expect((await rig.post(path, valid, { authorization: `Bearer ${key}x` })).status).toBe(401);
    },
  );

  test('and the models need the key too', async () => {
    expect((await fetch(`${rig.url()}/v1/models`)).status).toBe(401);
  });

  test.each<[string, Record<string, string>, number]>([
    ['another Host', { host: 'other.test' }, 403],
    ["a browser's Origin", { origin: 'null' }, 403],
    ['a length over 32 MB', { 'content-length': '40000000' }, 413],
    ['a compressed body', { 'content-encoding': 'zstd' }, 415],
  ])('with %s, before the body is read', async (_, headers, status) => {
    expect(await statusOf(headers)).toBe(status);
  });

  test('with a body that passes 32 MB and never ends', async () => {
    expect(await statusOf({}, Buffer.alloc(33 * 1024 * 1024, ' '))).toBe(413);
  });

  test.each<[string, unknown, number, string]>([
    [paths.chat, { model, messages: [], functions: [{ name: 'f' }] }, 400, 'functions'],
    [paths.messages, '{"model":', 400, 'The body is not JSON'],
    [paths.messages, `{"a":"\\\\","b":${'['.repeat(200)}`, 400, 'nested more than 100 levels'],
    [paths.messages, [], 400, 'The body must be an object'],
    [
      paths.messages,
      { model, messages: [user({ type: 'text', text: 1 })] },
      400,
      '"messages.0.content.0.text" must be a string',
    ],
    [paths.messages, { model, messages: [] }, 400, 'no message from the user'],
    [
      paths.messages,
      { model, messages: [user({ ...image, source: { ...image.source, data: 'data:image/png;base64,AA' } })] },
      400,
      'not base64',
    ],
    [paths.chat, '\uFEFF{"messages":[]}', 400, '"model" must be a string'],
    [paths.chat, { messages: [] }, 400, '"model" must be a string'],
    [paths.chat, { ...valid, n: 2 }, 400, '"n" must be 1'],
    [paths.chat, { ...valid, model: 'gpt-9' }, 404, 'agy has no model "gpt-9"'],
    [paths.chat, { ...valid, model: 'nobody/default' }, 404, 'There is no agy account "nobody"'],
    [paths.responses, { ...valid, previous_response_id: 'resp_1' }, 400, 'stores no responses'],
    ['/v1/messages/count_tokens', { ...valid, model: 'gpt-9' }, 404, 'gpt-9'],
    ['/v1/embeddings', valid, 404, 'no such route'],
  ])('with bad input %#, whose cause is named', async (path, body, status, cause) => {
    const response = await rig.post(path, body);
    expect(response.status).toBe(status);
    expect(await response.json()).toMatchObject({ error: { message: expect.stringContaining(cause) } });
  });

  test('and brackets in a text are no nesting', async () => {
    const body = { ...valid, messages: [user(`\\"${'['.repeat(200)}`)], unknown_field: 1 };
    expect((await rig.post('/v1/messages/count_tokens', body)).status).toBe(200);
  });
});

describe('accounts', () => {
  test('the gateway does not start without automation, and says how to add a key', async () => {
    await expect(startRig({}, { automation: false })).rejects.toThrow(/counts as automation.*accounts add/);
  });

  test('a plain model id goes to the account that has a key, and the personal sign-in is refused', async () => {
    vi.stubEnv('WORK_KEY', 'made-up-google-key');
    const own = await startRig(
      {},
      { automation: false, accounts: { work: { auth: 'api-key', apiKeyEnv: 'WORK_KEY' } } },
    );
    onTestFinished(own.close);
    expect((await own.post(paths.chat, { ...valid, model: `default/${model}` })).status).toBe(403);
    expect((await own.post(paths.chat, valid)).status).toBe(200);
    expect(own.sim.prompts()).toMatchObject([{ auth: 'api-key' }]);
  });

  test('a bare 429 on a sign-in is explained, and is not taken for a spent quota or tried again', async () => {
    const fail = 'RESOURCE_EXHAUSTED (code 429): Resource has been exhausted (e.g. check quota).';
    const own = await startRig({ rules: [{ when: '', steps: [{ fail }] }] });
    onTestFinished(own.close);
    const create = own.openai().chat.completions.create({ model, messages: [{ role: 'user', content: 'hi' }] });
    await expect(create).rejects.toMatchObject({
      ...{ status: 429, code: 'rate_limit_exceeded' },
      message: expect.stringContaining("some clients' system prompts"),
    });
    expect(own.sim.prompts()).toHaveLength(1);
  });
});
