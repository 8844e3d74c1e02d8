import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { anthropic } from './protocols/anthropic.ts';
import { chatCompletions } from './protocols/chat-completions.ts';
import { google } from './protocols/google.ts';
import type { OtherRequest, OtherStep, Protocol } from './protocols/protocol.ts';
import { responses } from './protocols/responses.ts';

/** Other providers than agy, on loopback. Each has one model, `<id>/model`, and refuses what its vendor refuses. */
export interface OtherProvider {
  /** The part of `opencode.json` that adds them. */
  config: { provider: Record<string, unknown> };
  /** Every request but those for a title. */
  requests: OtherRequest[];
  titleRequests: OtherRequest[];
  /**
   * Answers the user message that contains `trigger` with these steps, one per request. After the last step it says
   * `other: <the results of the last tool calls>`; without a script, `other: <the user's text>`.
   */
  script(trigger: string, ...steps: OtherStep[]): void;
  close(): Promise<void>;
}

const protocols = { other: chatCompletions, responses, messages: anthropic, gemini: google };
type ProviderId = keyof typeof protocols;
export const otherProviders = Object.keys(protocols) as ProviderId[];

// OpenCode 2 asks again for a summary that lacks its headings.
const summary = '## Objective\n- Summary by other';

export async function startOtherProvider(ids: ProviderId[] = ['other']): Promise<OtherProvider> {
  const requests: OtherRequest[] = [];
  const titleRequests: OtherRequest[] = [];
  const scripts = new Map<string, OtherStep[]>();

  function answer(protocol: Protocol | undefined, body: unknown): string {
    if (!protocol) throw new Error('There is no such route.');
    const request = protocol.read(body as never);
    const isTitle = /title generator/i.test(request.messages[0]?.text ?? '');
    (isTitle ? titleRequests : requests).push(request);
    const events = protocol.events(isTitle ? 'Title by other' : nextStep(request, scripts));
    return events.map((data) => (typeof data === 'string' ? `data: ${data}\n\n` : toEvent(data))).join('');
  }

  const server = createServer(async (incoming, response) => {
    // A host that is stopped in mid-request leaves half a body.
    const body = await json(incoming).catch(() => undefined);
    if (!body) return void response.destroy();
    try {
      const [path = ''] = (incoming.url ?? '').split('?');
      const events = answer(
        Object.values(protocols).find((protocol) => protocol.path.test(path)),
        body,
      );
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events);
    } catch (refusal) {
      const error = { type: 'invalid_request_error', status: 'INVALID_ARGUMENT', message: String(refusal) };
      response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const entry = (id: ProviderId) => ({
    name: 'Other',
    npm: protocols[id].npm,
    options: { baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, apiKey: 'unused' },
    models: { model: { name: 'Other model', tool_call: true, limit: { context: 200_000, output: 8000 } } },
  });
  return {
    config: { provider: Object.fromEntries(ids.map((id) => [id, entry(id)])) },
    requests,
    titleRequests,
    script: (trigger, ...steps) => void scripts.set(trigger, steps),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

const toEvent = (data: object): string =>
  `${'type' in data ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`;

/** Reads its place in the script from the request, so that many chats can share one provider. */
function nextStep({ messages }: OtherRequest, scripts: Map<string, OtherStep[]>): OtherStep {
  const start = messages.findLastIndex(({ role, text }) => role === 'user' && !/^<system-\w+>/.test(text));
  const text = messages[start]?.text ?? '';
  if (messages[0]?.text.includes('context summarization agent') || text.includes('<template>')) return summary;

  const steps = [...scripts].findLast(([trigger]) => text.includes(trigger))?.[1] ?? [];
  const taken = messages.slice(start).filter(({ role }) => role === 'assistant').length;
  const results = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return steps[taken] ?? `other: ${taken ? results.map((result) => result.text).join('\n') : text}`;
}
