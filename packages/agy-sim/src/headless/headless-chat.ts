import { randomUUID } from 'node:crypto';
import { describeFailure } from '../core/failure.ts';
import type { Session } from '../core/session.ts';
import { Turn } from '../core/turn.ts';
import type { Ending } from '../core/view.ts';
import { respond } from '../play/commands.ts';
import { scenario } from '../runtime/control.ts';
import { shutDown } from '../runtime/exit.ts';
import { log } from '../runtime/launch.ts';
import { writeError } from '../runtime/output.ts';
import { playPromptFault } from '../runtime/prompt-faults.ts';
import { since } from '../runtime/version.ts';
import type { Json, Step } from '../script/steps.ts';
import { emptyResult, toWire, writeResult } from './events.ts';
import { HeadlessView } from './headless-view.ts';
import { outputSchema, printTimeout, printTimeoutMs } from './options.ts';
import { sampleOf } from './sample-of.ts';

interface Problem {
  error: string;
  reason: 'error' | 'print_timeout' | 'interrupted';
  code: number;
  /** The body of the `AGY_ERROR` line. */
  details?: Json;
}

/** The turns of one headless process. */
export class HeadlessChat {
  /** The exit code with which the next line of input kills the process. */
  crashOnInput?: number;
  private readonly session: Session;
  private resumed: boolean;
  private turn?: Turn;

  constructor(session: Session) {
    this.session = session;
    this.resumed = session.conversation.state.turns > 0;
  }

  /** Plays a turn up to its result, and returns the exit code that it calls for. */
  async answer(text: string): Promise<number> {
    playPromptFault(this.session.conversation.id);
    const startedAt = performance.now();
    const view = new HeadlessView(this.session, this.resumed);
    const turn = new Turn(this.session, view);
    const timer = printTimeoutMs() ? setTimeout(() => turn.abort.abort('timeout'), printTimeoutMs()) : undefined;
    this.resumed = false;
    this.turn = turn;
    const ending = await play(turn, text);
    clearTimeout(timer);
    this.turn = undefined;
    this.crashOnInput = view.crashOnInput;

    const { conversation } = this.session;
    const problem = findProblem(ending, turn);
    conversation.state.seconds += (performance.now() - startedAt) / 1000;
    conversation.save();
    if (ending.type !== 'replayed') {
      explain(view, problem);
      writeResult({ ...this.result(view, problem), ...view.resultOverrides });
    }
    if (turn.signal.aborted && turn.signal.reason !== 'timeout') return shutDown(1, turn.signal.reason);
    return problem?.code ?? 0;
  }

  interrupt(signal: string): void {
    if (this.turn) this.turn.abort.abort(signal);
    else void this.abandon('stream input cancelled: context canceled', 1, signal);
  }

  /** Ends the process with a result that belongs to no turn. */
  abandon(error: string, code: number, reason = 'refused'): Promise<never> {
    writeError(`error: ${error}`);
    writeResult(emptyResult(this.session.conversation.id, error));
    return shutDown(code, reason);
  }

  /** Usage, turns, seconds and denials are those of the whole conversation. */
  private result(view: HeadlessView, problem?: Problem): Json {
    const { id, seconds, turns, usage, denied, lastError } = this.session.conversation.state;
    const error = problem?.error ?? ((scenario.staleErrors ?? !since('1.5.13')) ? lastError : undefined);
    return {
      conversation_id: id,
      status: error ? 'ERROR' : 'SUCCESS',
      response: view.response,
      error,
      duration_seconds: seconds,
      num_turns: turns,
      structured_output: view.structuredOutput,
      json_schema: outputSchema(),
      usage: toWire(usage),
      denied_actions: denied.length && since('1.1.27') ? denied.map(describeDenial) : undefined,
      finished_reason: since('1.4.11') ? problem?.reason : undefined,
    };
  }
}

function play(turn: Turn, text: string): Promise<Ending> {
  const schema = outputSchema();
  const fallback = schema && ((echo: string): Step[] => [{ json: sampleOf(schema, echo) as Json }]);
  return respond(turn, { text, images: [] }, fallback);
}

function findProblem(ending: Ending, turn: Turn): Problem | undefined {
  if (ending.type === 'failed') {
    const { text, short, status, code } = describeFailure(ending.text);
    const retryable = code === 429 || code === 503;
    const http = code ? { error_code: code, code_kind: 'http' } : {};
    const details = {
      short_error: short,
      status: status ?? 'UNKNOWN',
      ...http,
      retryable,
      error_id: `${randomUUID()}-1`,
    };
    return { error: text, reason: 'error', code: since('1.2.6') ? 3 : 1, details };
  }
  if (ending.type !== 'cancelled') return undefined;
  if (turn.signal.reason !== 'timeout') return { error: 'interrupted', reason: 'interrupted', code: 1 };

  const error = `print timeout after ${printTimeout()} with the turn still in progress; the response is partial`;
  const details = { short_error: error, status: 'DEADLINE_EXCEEDED', retryable: false, reason: 'print_timeout' };
  return { error, reason: 'print_timeout', code: since('1.5.0') ? 3 : 0, details };
}

function explain({ denied, response, resultOverrides }: HeadlessView, problem?: Problem): void {
  if (problem) {
    if (problem.reason === 'print_timeout') {
      writeError(`[agy] print timeout after ${printTimeout()} with turn in progress; returning partial output`);
    }
    if (problem.reason === 'error') log(`agent executor error: ${problem.error}`);
    writeError(`error: ${problem.error}`);
    if (problem.details && since('1.2.11')) writeError(`AGY_ERROR: ${JSON.stringify(problem.details)}`);
  } else if (!response && denied) {
    writeError(
      `jetski: no output produced — a tool required the "${denied}" permission that headless mode cannot prompt for, so it was auto-denied. Add an allow-rule under permissions.allow in settings.json (e.g. ${denied}(<target>)). Alternatively, re-run with --dangerously-skip-permissions to auto-approve all tools.`,
    );
  } else if (!response && !resultOverrides) writeError('warning: run ended with no output and no recorded error');
}

function describeDenial(action: string): Json {
  const command = since('1.5.9') ? 'Bash' : 'RunCommand';
  const names: Json = { command, write_file: 'WriteFile', read_url: 'ReadUrl', mcp: 'CallMcpTool' };
  return { action, display_name: names[action] ?? action };
}
