import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Channel } from '../../src/channel/channel.ts';
import { clients } from '../../src/channel/clients.ts';
import { Endpoints } from '../../src/relay/endpoint.ts';
import { success } from '../../src/relay/result-pages.ts';
import { openHook } from '../hook/rig.ts';
import { openRelay } from './rig.ts';

const patiently = { timeout: 20_000 };
describe.each(clients)('through $scriptName', (client) => {
  /** Two chats of one agy, which calls through the first one's server. */
  async function openChats() {
    const { stateDir, agyDir, link } = await openHook();
    const endpoints = new Endpoints(new Channel(), stateDir, agyDir);
    const openChat = async (id: string) => {
      const { relay, requests } = openRelay();
      const endpoint = await endpoints.add(relay.tools, Promise.resolve(client));
      onTestFinished(endpoint.close);
      endpoint.conversationId = id;
      endpoint.attach(relay);
      return { endpoint, requests };
    };
    const [first, second] = [await openChat('first'), await openChat('second')];
    const { command, args } = first.endpoint.server as { command: string; args: string[] };
    const agy = new Client({ name: 'test', version: '1' });
    await agy.connect(new StdioClientTransport({ command, args, env: { ...client.env, PATH: '/nowhere' } }));
    const call = (caller?: string, input = {}) =>
      agy.callTool({ name: 'test', arguments: input, _meta: { 'antigravity.google/conversation_id': caller } });
    return { first, second, agy, call, link };
  }

  test("a call runs in its caller's chat, or its parent's, whichever server it came through", async () => {
    const { first, second, call, link } = await openChats();
    link('second', 'child');
    const input = { text: '日本語'.repeat(100_000) };
    const answers = Promise.all([call('second', input), call('child')]);
    await expect.poll(() => second.requests.map((request) => request.input), patiently).toEqual([input, {}]);
    for (const request of second.requests) request.respond(success('é'));
    expect(await answers).toEqual([success('é'), success('é')]);
    expect(first.requests).toEqual([]);
  });

  test('a call from no chat with tools, or between turns, is refused', async () => {
    const { first, call } = await openChats();
    expect(JSON.stringify(await call('third'))).toContain('not offered to this conversation');
    expect(JSON.stringify(await call(undefined))).toContain('not offered to this conversation');
    first.endpoint.attach(undefined);
    expect(JSON.stringify(await call('first'))).toContain('The turn is over');
  });

  test('the server ends when its input does', async () => {
    const { first } = await openChats();
    const { command, args } = first.endpoint.server as { command: string; args: string[] };
    const child = spawn(command, args, { env: client.env });
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });

  test('the server ends when its chat is closed', async () => {
    const { first, agy, call } = await openChats();
    const waiting = call('first').catch((error) => error.message);
    await expect.poll(() => first.requests, patiently).toHaveLength(1);
    first.endpoint.close();
    expect(await waiting).toContain('Connection closed');
    expect(agy.transport).toBeUndefined();
  });
});
