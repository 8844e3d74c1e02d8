// Gemini CLI's ACP server in agy's place: a real agent that is not agy, whose model is a script on loopback.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { installProgram } from '../../scripts/hosts/install.ts';
import { google } from './protocols/google.ts';
import type { Call, OtherMessage } from './protocols/protocol.ts';
import { writeFiles } from './sandbox-files.ts';

const version = '0.72.0';

const settings = {
  security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  tools: { useRipgrep: false },
};

/** A text, a call whose result the model then repeats, or a text after which it never ends. */
type Answer = string | Call | { stallAfter: string };

export interface GeminiCli {
  /** For the option `binary`. */
  binary: string;
  /** Sets the model's answer to a chat that holds `trigger`, which is returned for sending. The latest wins. */
  on(trigger: string, answer: Answer): string;
  /** The conversation as the model got it last. */
  lastSeen(): OtherMessage[];
  /** The hosts that the CLI tried to reach through its proxy, which is this server and refuses them. */
  refused: string[];
  close(): Promise<void>;
}

export async function startGeminiCli(home: string): Promise<GeminiCli> {
  const script = join('node_modules', '@google', 'gemini-cli', 'bundle', 'gemini.js');
  const program = await installProgram(`@google/gemini-cli@${version}`, `gemini-cli-${version}`, script);
  const answers = new Map<string, Answer>();
  const refused: string[] = [];
  let seen: OtherMessage[] = [];

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body || !google.path.test(request.url ?? '')) return void response.writeHead(404).end();
    seen = google.read(body as never).messages;
    const { role, text } = seen.at(-1) as OtherMessage;
    const scripted = [...answers].findLast(([trigger]) => seen.some((message) => message.text.includes(trigger)))?.[1];
    stream(response, role === 'tool' ? `Result: ${text}` : (scripted ?? 'There is no script for that.'));
  }).listen(0, '127.0.0.1');
  server.on('connect', ({ url = '' }, socket) => {
    refused.push(url);
    socket.destroy();
  });
  await once(server, 'listening');

  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    ...{ HOME: home, PATH: process.env.PATH, GEMINI_CLI_NO_RELAUNCH: 'true' },
    ...{ GEMINI_API_KEY: 'made-up', GOOGLE_GEMINI_BASE_URL: address, HTTPS_PROXY: address, NO_PROXY: '127.0.0.1' },
  };
  const words = [...Object.entries(env).map((entry) => entry.join('=')), process.execPath, program, '--acp'];
  const binary = join(home, 'agy');
  writeFiles(home, { '.gemini/settings.json': JSON.stringify(settings) });
  writeFileSync(binary, launcher(words), { mode: 0o755 });
  return {
    binary,
    refused,
    on: (trigger, answer) => answers.set(trigger, answer) && trigger,
    lastSeen: () => seen,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** Answers agy's two other commands. Nothing on the wire is changed. */
const launcher = (words: string[]): string => `#!/bin/sh
for word; do
  case $word in
    --version) echo 1.5.18; exit ;;
    models) printf 'gemini-3.8-flash\\tGemini 3.8 Flash\\n'; exit ;;
    acp) exec env -i ${words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')} ;;
  esac
done
exit 2
`;

function stream(response: ServerResponse, answer: Answer): void {
  const event = (part: object, finishReason?: string) => {
    const candidates = [{ content: { role: 'model', parts: [part] }, finishReason }];
    const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 };
    return `data: ${JSON.stringify({ candidates, usageMetadata })}\n\n`;
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (typeof answer === 'string') response.end(event({ text: answer }, 'STOP'));
  else if ('stallAfter' in answer) response.write(event({ text: answer.stallAfter }));
  else
    response.end(event({ functionCall: { name: answer.tool, args: answer.input }, thoughtSignature: 'c2ln' }, 'STOP'));
}
