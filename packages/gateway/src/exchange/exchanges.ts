import type { ChatRequest, Chats, History } from '@opencode-agy/chat';
import { type Account, route } from '@opencode-agy/engine';
import { LRUCache } from 'lru-cache';
import { Failure } from '../format/failure.ts';
import type { Prompt } from '../format/format.ts';
import { keepConversation } from './chat-id.ts';
import { countTokens } from './count-tokens.ts';
import { Exchange, type TurnSetup } from './exchange.ts';
import { type Fingerprint, fingerprint } from './fingerprint.ts';
import type { Identity } from './identify.ts';
import type { Models } from './models.ts';
import { namesOf, offerTools } from './offer-tools.ts';
import { replacePdfs } from './pdf-text.ts';
import { nextText, readScreen, type Screen } from './read-screen.ts';
import { StopSequences } from './stop-sequences.ts';
import { requiredTool, toRequest } from './to-request.ts';

/** Claude Code, which tries longest, goes on for three minutes, and all clients wait five for a silent server. */
const keptMs = 600_000;

export interface Joined {
  exchange: Exchange;
  /** The request has come before. */
  isRepeat: boolean;
  /** The model that runs, with its account and effort. */
  model: string;
}

/** Gives each request its exchange: the one that it already has, or a new one in its chat's turn. */
export class Exchanges {
  private readonly running = new Map<string, { exchange: Exchange; ended: Promise<void> }>();
  private readonly finished = new LRUCache<string, Exchange>({ max: 500, maxSize: 64 * 1024 * 1024, ttl: keptMs });
  /** The exchanges that ended in calls, by the id of each. */
  private readonly callers = new LRUCache<string, Exchange>({ max: 500 });
  private warming = Promise.resolve();
  private isClosed = false;

  constructor(
    private readonly chats: Chats,
    private readonly models: Models,
    private readonly mayWarm: boolean,
  ) {}

  async open(prompt: Prompt, identity: Identity): Promise<Joined> {
    const notices: string[] = [];
    await replacePdfs(prompt.items, (text) => notices.push(text));
    const screen = readScreen(prompt.items);
    const offered = offerTools(prompt, (text) => notices.push(text));
    // Nobody would come back with the results.
    const offer = identity.kind === 'aside' ? new Map() : offered;
    const read = toRequest(prompt, identity, screen, offer);
    const { model, account } = await this.models.resolve(prompt.model, prompt.effort);
    const keys = fingerprint({ ...read, model }, identity, prompt);
    const { key, refusalKey } = keys;
    for (let run = this.running.get(key); run?.exchange.signal.aborted; run = this.running.get(key)) await run.ended;
    const same = this.running.get(key)?.exchange ?? this.finished.get(key) ?? this.finished.get(refusalKey);
    const earlier = same && wantsAnother(same, identity, screen) ? undefined : same;
    if (earlier && !earlier.isUnfinished(identity)) return { exchange: earlier, isRepeat: true, model };

    if (read.id && !read.sends) keepConversation(this.chats, read.id, identity, screen);
    const setup = { tools: namesOf(offer), model, schema: JSON.stringify(read.jsonSchema) };
    const caller = screen.results.map(({ id }) => this.callers.get(id)).find(Boolean);
    // The turn may have expired, been replaced, or belong to the chat as it was before a compaction.
    const turns = this.chats.turnsOf(read.id);
    const hasTurn = read.id === undefined || turns.some(({ client }) => client === caller?.client);
    const continued = caller && hasTurn && mayContinue(caller, identity, screen, setup) ? caller : undefined;
    const history = earlier ? afterStop(read.history, earlier) : this.withWhatIsKnown(read, caller, continued);
    if (!read.sends) {
      if (!continued) caller?.stop();
      // Any other turn that waits in this chat would take the request for its own.
      for (const turn of turns) if (turn.isPaused && turn.client !== continued?.client) turn.cancel();
      if (caller) caller.isContinued = true;
    }

    const mustCall = offer.size > 0 && requiredTool(prompt, screen) !== undefined;
    const demands = { mustCall, stops: new StopSequences(prompt.stopSequences) };
    const exchange = new Exchange(continued?.setup ?? setup, countTokens(prompt), demands, continued?.knownTokens);
    const { shownNotices } = this.chats.memoryOf(read.id);
    for (const text of notices) if (shownNotices.size < shownNotices.add(text).size) exchange.notices.push(text);
    // The client has dropped what it had of the unfinished answer, and agy will not say that again.
    if (earlier) exchange.add({ type: 'text', text: earlier.text });
    // An unfinished one is kept, in case this try never reaches agy.
    else this.finished.delete(key);
    exchange.client = reseedListener(exchange, screen.isCompacted);
    const request = {
      ...read,
      history,
      model,
      client: exchange.client,
      directory: this.chats.options.stateDir,
      signal: exchange.signal,
    };
    const ended = this.run(keys, exchange, request, account).then(() => {
      if (caller && history.hasUnheardResults && !exchange.wasSent) caller.isContinued = false;
    });
    this.running.set(key, { exchange, ended });
    return { exchange, isRepeat: false, model };
  }

  /** Has agy ready for a new chat. A failure will show when a request meets it. */
  async warm(model: string, { instructions, tools }: Pick<ChatRequest, 'instructions' | 'tools'>): Promise<void> {
    if (!this.mayWarm) return;
    const { engine, options } = this.chats;
    const setup = { instructions, tools, directory: options.stateDir, mode: 'default' } as const;
    const prewarm = async (): Promise<void> => {
      const resolved = await this.models.resolve(model);
      if (!this.isClosed) await engine.prewarm(route(options, resolved.model), setup);
    };
    this.warming = this.warming.then(prewarm).catch(() => {});
    await this.warming;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.chats.engine.close();
    // It may have been about to start a process.
    await this.warming;
    await this.chats.engine.close();
  }

  private withWhatIsKnown(
    { id, history, results }: Pick<ChatRequest, 'id' | 'history' | 'results'>,
    caller?: Exchange,
    continued?: Exchange,
  ): History {
    return {
      ...history,
      hasUnheardResults: Boolean(results?.size) && !continued && !caller?.isContinued,
      // If agy has heard it all, and not through this process, the client is trying again after our restart.
      asksToGoOn: id !== undefined && this.chats.memoryOf(id).setup === undefined,
    };
  }

  private async run(
    { key, refusalKey }: Fingerprint,
    exchange: Exchange,
    request: ChatRequest,
    account: Account,
  ): Promise<void> {
    await exchange.follow(
      () => this.chats.send(request),
      (error) => explain(error, account),
    );
    this.running.delete(key);
    for (const piece of exchange.pieces) if (piece.type === 'call') this.callers.set(piece.id, exchange);
    // What never reached agy may be tried again.
    if (exchange.wasSent) {
      const isRefused = exchange.outcome instanceof Failure && exchange.outcome.status === 400;
      this.finished.delete(key);
      this.finished.set(isRefused ? refusalKey : key, exchange, { size: exchange.characters + 1000 });
    }
    const hasBegunChat = request.history.firstUnanswered === 0 && !request.sends && !request.jsonSchema;
    // The next new chat most likely has the same prompt and tools.
    if (hasBegunChat && !(exchange.outcome instanceof Failure) && this.running.size === 0)
      void this.warm(request.model, request);
  }
}

/**
 * Clients retry only at once, after an error or a cut stream. Otherwise a script is asking for another answer.
 * A session's chat and a call's result each go to agy once.
 */
function wantsAnother(earlier: Exchange, identity: Identity, screen: Screen): boolean {
  const isOver = earlier.outcome instanceof Failure ? earlier.isUnfinished(identity) : !identity.isRetry;
  return earlier.wasDelivered && isOver && !identity.session && screen.results.length === 0;
}

/** New tools, another model or another schema need a new turn, which is given the results. */
function mayContinue(caller: Exchange, { kind }: Identity, screen: Screen, wanted: TurnSetup): boolean {
  const isWaiting = !caller.isContinued && !caller.signal.aborted;
  const isOvertaken = kind !== 'chat' || screen.asksForSummary || screen.isInterrupted;
  const { tools, model, schema } = caller.setup;
  const hasTools = [...wanted.tools.keys()].every((name) => tools.has(name));
  return isWaiting && !isOvertaken && hasTools && model === wanted.model && schema === wanted.schema;
}

/** The chat as agy knows it after an answer that was stopped or has failed, so that it is only asked to go on. */
function afterStop(history: History, { text }: Exchange): History {
  const answer = history.entries.at(-1)?.answer();
  if (text) answer?.push(nextText(answer, text));
  return { ...history, firstUnanswered: history.entries.length, asksToGoOn: true };
}

/** A function of its own, since the listener outlives the request and must not keep its history in memory. */
const reseedListener = (exchange: Exchange, isCompacted: boolean): ChatRequest['client'] => ({
  onReseed(reason, isKnownChat) {
    exchange.reseed = isCompacted && !isKnownChat ? 'the client has compacted the chat' : reason;
  },
});

function explain(error: unknown, { auth }: Account): Failure {
  const failure = Failure.from(error);
  if (failure.code !== 'rate-limit' || auth !== 'login') return failure;
  const hint =
    "On a personal sign-in Google also gives this answer to some clients' system prompts, whatever quota is left. The gateway does not reword them. If it goes on, use an API key.";
  return new Failure(failure.status, failure.code, `${failure.message} ${hint}`, failure.resetsAt);
}
