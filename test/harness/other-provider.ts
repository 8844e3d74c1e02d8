import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** A second provider, `other/model`: an OpenAI-compatible server on loopback, which both hosts can talk to. */
export interface OtherProvider {
  /** The part of `opencode.json` that adds it. */
  config: { provider: Record<string, unknown> };
  /** Every request but those for a title. */
  requests: OtherRequest[];
  /**
   * Answers the user message that contains `trigger` with these steps, one per request. After the last step it says
   * `other: <the results of the last tool calls>`; without a script, `other: <the user's text>`.
   */
  script(trigger: string, ...steps: OtherStep[]): void;
  close(): Promise<void>;
}

export interface OtherRequest {
  messages: { role: string; text: string }[];
  tools: string[];
  /** The required parameters of each tool. */
  required: Record<string, string[] | undefined>;
}

/** A final text, a tool call, or several calls in parallel. */
export type OtherStep = string | Call | Call[];

interface Call {
  tool: string;
  input: object;
}

interface Body {
  messages: { role: string; content: string | { text?: string }[] | null }[];
  tools?: { function: { name: string; parameters?: { required?: string[] } } }[];
}

// OpenCode 2 asks again for a summary that lacks its headings.
const summary = '## Objective\n- Summary by other';

export async function startOtherProvider(): Promise<OtherProvider> {
  const requests: OtherRequest[] = [];
  const scripts = new Map<string, OtherStep[]>();

  const server = createServer(async (incoming, response) => {
    // A host that is stopped in mid-request leaves half a body.
    const body = (await json(incoming).catch(() => undefined)) as Body | undefined;
    if (!body) return void response.destroy();
    const request = readRequest(body);
    const isTitle = /title generator/i.test(request.messages[0]?.text ?? '');
    if (!isTitle) requests.push(request);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(toEvents(isTitle ? 'Title by other' : nextStep(request, scripts)));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const other = {
    name: 'Other',
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, apiKey: 'unused' },
    models: { model: { name: 'Other model', tool_call: true, limit: { context: 200_000, output: 8000 } } },
  };
  return {
    config: { provider: { other } },
    requests,
    script: (trigger, ...steps) => void scripts.set(trigger, steps),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function readRequest({ messages, tools = [] }: Body): OtherRequest {
  return {
    messages: messages.map(({ role, content }) => ({
      role,
      text: Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join('\n') : (content ?? ''),
    })),
    tools: tools.map((tool) => tool.function.name),
    required: Object.fromEntries(tools.map((tool) => [tool.function.name, tool.function.parameters?.required])),
  };
}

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

function toEvents(step: OtherStep): string {
  const isText = typeof step === 'string';
  const delta = isText ? { content: step } : { tool_calls: [step].flat().map(toToolCall) };
  const chunks = [
    { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }],
      usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
    },
  ];
  return [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`).join('');
}

function toToolCall({ tool, input }: Call, index: number) {
  const id = `call_${randomUUID()}`;
  return { index, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } };
}
