import type { Turn } from '../core/turn.ts';
import { totalTokens } from '../core/usage.ts';
import type { Diff, Ending, ModelCall, Question, SpecialStep, ToolCall, ToolOutcome, View } from '../core/view.ts';
import { lacks } from '../runtime/control.ts';
import { write } from '../runtime/output.ts';
import { hang, unlessAborted } from '../runtime/timing.ts';
import { since } from '../runtime/version.ts';
import type { Json, Usage } from '../script/steps.ts';
import { clientTakesForms } from './handshake.ts';
import type { AcpSession } from './open-sessions.ts';
import { questionForm, readAnswer } from './question.ts';
import { replay } from './replay.ts';
import { INTERNAL_ERROR, request, sendUpdate } from './rpc.ts';
import { sendText, sendTitle, sendUsed } from './updates.ts';

const PERMISSION_OPTIONS = [
  { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
  { optionId: 'deny', name: 'Deny', kind: 'reject_once' },
];

export class AcpView implements View {
  private readonly session: AcpSession;
  private readonly sessionId: string;
  /** Chunks are the hot path, so their envelope is serialised once. */
  private readonly chunkHead: string;

  constructor(session: AcpSession) {
    this.session = session;
    this.sessionId = session.conversation.id;
    this.chunkHead = `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":${JSON.stringify(this.sessionId)},"update":{"sessionUpdate":`;
  }

  userMessage(): void {}

  title(title: string): void {
    sendTitle(this.session, title);
  }

  text(chunk: string): boolean {
    return this.chunk('agent_message_chunk', chunk);
  }

  thought(chunk: string): boolean {
    return this.chunk('agent_thought_chunk', chunk);
  }

  callEnded(_call: ModelCall, usage: Usage): void {
    sendUsed(this.session, totalTokens(usage));
  }

  systemStep(): void {}

  toolStarted(call: ToolCall): void {
    sendUpdate(this.sessionId, describe('tool_call', call, 'in_progress'));
  }

  async approve(call: ToolCall, signal: AbortSignal): Promise<boolean> {
    if (call.subagentId && !since('1.5.16')) return hang(signal);
    const toolCall = { ...describe('tool_call', call, 'pending'), content: diffContent(call.diff) };
    const params = { toolCall, options: PERMISSION_OPTIONS };
    const answer = await this.askClient(call, 'session/request_permission', params, signal);
    const { outcome, optionId } = (answer.outcome ?? {}) as Json;
    return outcome === 'selected' && optionId === 'allow';
  }

  async ask(call: ToolCall, question: Question, signal: AbortSignal): Promise<string | undefined> {
    if (!clientTakesForms()) {
      sendText(
        this.session,
        'agent',
        [question.ask, ...question.options.map((text, i) => `${i + 1}. ${text}`), ''].join('\n'),
      );
      return undefined;
    }
    const params = { toolCallId: call.id, ...questionForm(question) };
    return readAnswer(question, await this.askClient(call, 'elicitation/create', params, signal));
  }

  toolEnded(call: ToolCall, outcome: ToolOutcome): void {
    const status = outcome.status === 'completed' ? 'completed' : 'failed';
    sendUpdate(this.sessionId, { ...describe('tool_call_update', call, status), ...describeOutput(call, outcome) });
  }

  async special(step: SpecialStep, turn: Turn): Promise<Ending | undefined> {
    if ('rpcError' in step) return { type: 'rpc-error', message: step.rpcError, code: step.code ?? INTERNAL_ERROR };
    if ('replay' in step) return replay(this.session, step.replay, step.turn);
    if ('whole' in step) await turn.stream('text', [step.whole]);
    if ('damaged' in step) await turn.stream('text', [step.damaged]);
    if ('json' in step) await turn.stream('text', [JSON.stringify(step.json)]);
    return undefined;
  }

  private chunk(kind: string, text: string): boolean {
    return write(`${this.chunkHead}"${kind}","content":{"type":"text","text":${JSON.stringify(text)}}}}}\n`);
  }

  /** Two requests are never open together. */
  private askClient(call: ToolCall, method: string, params: object, signal: AbortSignal): Promise<Json> {
    const { session } = this;
    const send = (): Promise<Json> => this.sendRequest(call, method, params, signal);
    const answer = session.asking?.then(send) ?? send();
    const close = (): void => {
      if (session.asking === asking) session.asking = undefined;
    };
    const asking = answer.then(close, close);
    session.asking = asking;
    return answer;
  }

  /** The call goes back to `in_progress` whatever the answer, and also on a cancel. A subagent's has no updates. */
  private async sendRequest(call: ToolCall, method: string, params: object, signal: AbortSignal): Promise<Json> {
    const update = (status: string): void => {
      if (!call.subagentId) sendUpdate(this.sessionId, describe('tool_call_update', call, status));
    };
    signal.throwIfAborted();
    update('pending');
    try {
      return await unlessAborted(request(method, { sessionId: this.sessionId, ...params }), signal);
    } finally {
      update('in_progress');
    }
  }
}

function describe(sessionUpdate: string, call: ToolCall, status: string): object {
  const { id, subagentId, name, input, kind, title, path } = call;
  const toolCallId = subagentId ? `${subagentId}:${id}` : id;
  const locations = path ? [{ path }] : undefined;
  if (lacks('tool_names')) return { sessionUpdate, toolCallId, status, kind, title, locations };
  return { sessionUpdate, toolCallId, name, args: input, status, kind, title, locations, rawInput: input };
}

/** Reads, searches and MCP calls show no output at all. */
function describeOutput({ kind, permission }: ToolCall, { status, result, exitCode, diff }: ToolOutcome): object {
  if (diff) return { rawOutput: {}, content: diffContent(diff) };
  if (status === 'failed') return { rawOutput: result, content: textContent(result) };
  if (status !== 'denied' && (kind !== 'execute' || permission?.action === 'mcp')) return {};
  const text = status === 'completed' ? result : '';
  const rawOutput = lacks('tool_names') ? undefined : { output: text, exit_code: exitCode };
  return { rawOutput, content: textContent(text) };
}

function textContent(text: string): object[] {
  return [{ type: 'content', content: { type: 'text', text } }];
}

function diffContent(diff?: Diff): object[] | undefined {
  return diff && [{ type: 'diff', ...diff }];
}
