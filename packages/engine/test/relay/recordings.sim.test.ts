// What real agy has sent to an MCP server, against ours. AGY_SHARED names the recordings' root.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { Channel } from '../../src/channel/channel.ts';
import { Endpoints } from '../../src/relay/endpoint.ts';
import { success } from '../../src/relay/result-pages.ts';
import { openHook } from '../hook/rig.ts';
import { openRelay } from './rig.ts';

const root = process.env.AGY_SHARED;

const sentIn = (name: string) =>
  readFileSync(join(root ?? '', 'agy', 'acp-captures', name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .flatMap(({ from, msg }) => (from === 'agy' ? [msg] : []));

test.skipIf(!root)("agy's MCP handshake and call are answered", async () => {
  const [call] = sentIn('07-mcp-tools-call-headless.jsonl');
  const { hook, stateDir, agyDir } = await openHook();
  const { relay, requests } = openRelay(60_000, ['get_clip']);
  const endpoint = await new Endpoints(new Channel(), stateDir, agyDir).add(relay.tools, hook.client);
  onTestFinished(endpoint.close);
  endpoint.conversationId = call.params._meta['antigravity.google/conversation_id'];
  endpoint.attach(relay);

  const { command, args } = endpoint.server as { command: string; args: string[] };
  const server = spawn(command, args);
  const answers: Record<number, object> = {};
  createInterface(server.stdout).on('line', (line) => (answers[JSON.parse(line).id] = JSON.parse(line)));
  for (const message of [...sentIn('06-mcp-handshake-1.5.13.jsonl'), call])
    server.stdin.write(`${JSON.stringify(message)}\n`);
  await expect
    .poll(() => requests, { timeout: 20_000 })
    .toMatchObject([{ name: 'get_clip', input: { clip_id: 'c1' } }]);
  requests[0]?.respond(success('a clip'));
  await expect
    .poll(() => answers, { timeout: 20_000 })
    .toMatchObject({
      1: { error: {} },
      2: { result: { protocolVersion: '2025-11-25' } },
      3: {
        result: { tools: [{ name: 'get_result' }, { name: 'get_clip', _meta: { 'antigravity/alwaysLoad': true } }] },
      },
      4: { result: success('a clip') },
    });
  server.stdin.end();
});
