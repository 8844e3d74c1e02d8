import { contextTokens } from '../core/session.ts';
import type { Turn } from '../core/turn.ts';
import { totalTokens } from '../core/usage.ts';
import type {
  Ending,
  ModelCall,
  Question,
  SpecialStep,
  SystemStep,
  ToolCall,
  ToolOutcome,
  View,
} from '../core/view.ts';
import { write } from '../runtime/output.ts';
import { unlessAborted } from '../runtime/timing.ts';
import type { Json, Usage } from '../steps.ts';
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

  systemStep(type: SystemStep): void {
    if (type === 'checkpoint') sendUsed(this.session, contextTokens(this.session));
  }

  toolStarted(call: ToolCall): void {
    sendUpdate(this.sessionId, describe('tool_call', call, 'in_progress'));
  }

  async approve(call: ToolCall, signal: AbortSignal): Promise<boolean> {
    const toolCall = { ...describe('tool_call', call, 'pending'), content: diffContent(call) };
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

  /** The call goes back to `in_progress` whatever the answer, and also on a cancel. */
  private async askClient(call: ToolCall, method: string, params: object, signal: AbortSignal): Promise<Json> {
    sendUpdate(this.sessionId, describe('tool_call_update', call, 'pending'));
    try {
      return await unlessAborted(request(method, { sessionId: this.sessionId, ...params }), signal);
    } finally {
      sendUpdate(this.sessionId, describe('tool_call_update', call, 'in_progress'));
    }
  }
}

function describe(sessionUpdate: string, { id, name, input, kind, title, path }: ToolCall, status: string): object {
  const locations = path ? [{ path }] : undefined;
  return { sessionUpdate, toolCallId: id, name, args: input, status, kind, title, locations, rawInput: input };
}

/** Reads and MCP calls show no output at all. */
function describeOutput(call: ToolCall, { status, result, exitCode }: ToolOutcome): object {
  if (status === 'completed' && call.diff) return { rawOutput: {}, content: diffContent(call) };
  if (call.kind !== 'execute' && status !== 'failed') return {};
  const text = status === 'denied' || status === 'cancelled' ? '' : result;
  return {
    rawOutput: { output: text, exit_code: exitCode },
    content: [{ type: 'content', content: { type: 'text', text } }],
  };
}

function diffContent({ diff }: ToolCall): object[] | undefined {
  return diff && [{ type: 'diff', ...diff }];
}
