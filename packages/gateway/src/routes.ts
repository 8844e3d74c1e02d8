import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { oneLine } from '@opencode-agy/engine';
import { type Context, Hono } from 'hono';
import { chatCompletions } from './chat-completions/chat-completions.ts';
import { countTokens } from './exchange/count-tokens.ts';
import type { Exchanges, Joined } from './exchange/exchanges.ts';
import { identify } from './exchange/identify.ts';
import type { ListedModel, Models } from './exchange/models.ts';
import { Failure } from './format/failure.ts';
import type { Format } from './format/format.ts';
import { guard } from './http/guard.ts';
import { readBody } from './http/read-body.ts';
import { respond, sendFailure, sendJson } from './http/respond.ts';
import { messages } from './messages/messages.ts';
import { responses, responsesForCodex } from './responses/responses.ts';

type Call = Context<{ Bindings: HttpBindings }>;

interface Parts {
  key: string;
  models: Models;
  exchanges: Exchanges;
  log(line: string): void;
}

/** Handlers write to Node's own response, because a web stream in between halves the rate of chunks. */
export function routes({ key, models, exchanges, log }: Parts): Hono<{ Bindings: HttpBindings }> {
  const admit = guard(key);

  /** `handle` returns what the log is to say beside the status. */
  const route = (handle: (call: Call) => Promise<string[]>, format?: Format) => async (call: Call) => {
    const { incoming, outgoing } = call.env;
    const startedAt = performance.now();
    let facts: string[];
    try {
      admit(incoming);
      facts = await handle(call);
    } catch (error) {
      const failure = Failure.from(error);
      sendFailure(outgoing, format ?? ('anthropic-version' in incoming.headers ? messages : responses), failure);
      facts = [failure.code];
    }
    const status = outgoing.headersSent ? outgoing.statusCode : '-';
    const took = `${Math.round(performance.now() - startedAt)} ms`;
    log(`${incoming.method} ${oneLine(call.req.path, 60)} ${status} ${[took, ...facts].join(' · ')}`);
    return RESPONSE_ALREADY_SENT;
  };

  const answer = (format: Format, forCodex = format) =>
    route(async ({ env: { incoming, outgoing } }) => {
      const prompt = format.read(await readBody(incoming));
      const identity = identify(incoming.headers);
      const joined = await exchanges.open(prompt, identity);
      await respond(outgoing, identity.isCodex ? forCodex : format, prompt, joined.exchange);
      return describe(joined);
    }, format);

  const json = (make: (call: Call) => Promise<object>, format?: Format) =>
    route(async (call) => {
      sendJson(call.env.outgoing, await make(call));
      return [];
    }, format);

  const count = (format: Format, more: object = {}) =>
    json(async ({ env }) => {
      const prompt = format.read(await readBody(env.incoming));
      await models.resolve(prompt.model);
      return { ...more, input_tokens: countTokens(prompt) };
    }, format);

  const listModels = json(async () => {
    const data = (await models.list()).map(toModel);
    return { object: 'list', data, has_more: false, first_id: data[0]?.id, last_id: data.at(-1)?.id };
  });

  const oneModel = json(async ({ req }) => toModel(await models.describe(req.param('id') ?? '')));

  const unknown = route(async () => {
    const known = '/v1/messages, /v1/chat/completions and /v1/responses (POST), and /v1/models (GET)';
    throw new Failure(404, 'no-route', `There is no such route. The gateway serves ${known}.`);
  });

  return new Hono<{ Bindings: HttpBindings }>()
    .post('/v1/messages', answer(messages))
    .post('/v1/chat/completions', answer(chatCompletions))
    .post('/v1/responses', answer(responses, responsesForCodex))
    .post('/v1/messages/count_tokens', count(messages))
    .post('/v1/responses/input_tokens', count(responses, { object: 'response.input_tokens' }))
    .get('/v1/models', listModels)
    .get('/v1/models/:id{.+}', oneModel)
    .notFound(unknown);
}

/** It has the fields of both vendors. */
const toModel = ({ id, name, contextTokens }: ListedModel) => ({
  ...{ id, object: 'model', created: 0, owned_by: 'agy' },
  ...{ type: 'model', display_name: name, created_at: new Date(0).toISOString(), max_input_tokens: contextTokens },
});

function describe({ model, isRepeat, exchange: { outcome, reseed } }: Joined): string[] {
  const ending =
    outcome instanceof Failure
      ? [outcome.code]
      : outcome
        ? [outcome.reason, `${outcome.tokens.input + outcome.tokens.output} tokens`]
        : ['closed by the client'];
  return [model, ...ending, ...(isRepeat ? ['sent again'] : reseed ? [`re-seeded: ${reseed}`] : [])];
}
