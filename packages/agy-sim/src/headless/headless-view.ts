import { pathToFileURL } from 'node:url';
import type { Session } from '../core/session.ts';
import { transcriptPath } from '../core/transcript.ts';
import type { Turn } from '../core/turn.ts';
import type { Ending, ModelCall, SpecialStep, SystemStep, ToolCall, ToolOutcome, View } from '../core/view.ts';
import type { Json, Usage } from '../script/steps.ts';
import { toWire, writeEvent } from './events.ts';
import { outputSchema } from './options.ts';
import { replayTurn } from './replay.ts';

/** The stream abridges parameters: it has no file content and no diff. */
const OMITTED = /^(Content|CodeContent|Replacement(Content)?|Target(Content)?|WaitMsBeforeAsync|toolSummary)$/;
/** The model adds these to its JSON answer. They are in the response, but not in the structured output. */
const TOOL_NOTES = { toolAction: 'Answering', toolSummary: 'Answering' };
const SYSTEM_STEP_SECONDS = 0.0002;

/** Shows one turn as stream-json steps, and gathers what its result needs. */
export class HeadlessView implements View {
  response = '';
  structuredOutput?: Json;
  resultOverrides?: Json;
  crashOnInput?: number;
  /** The permission that was refused for want of a prompt. */
  denied?: string;
  private readonly session: Session;
  private readonly resumed: boolean;
  /** Text that only the step's last update will carry. */
  private heldBack = '';
  private cut: (chunk: string) => string[] = intact;

  constructor(session: Session, resumed: boolean) {
    this.session = session;
    this.resumed = resumed;
  }

  userMessage(index: number): void {
    this.step(index, 'DONE', 'user_input');
    if (this.resumed) this.systemStep('system_message', this.session.conversation.nextIndex());
  }

  title(): void {}

  text(chunk: string, index: number): boolean {
    const deltas = this.cut(chunk);
    if (!deltas.length) this.heldBack += chunk;
    return deltas.map((text_delta) => this.step(index, 'ACTIVE', 'agent_response', { text_delta })).every(Boolean);
  }

  /** Thinking is only in the transcript. */
  thought(): boolean {
    return true;
  }

  callEnded({ index, text, startedAt }: ModelCall, usage: Usage): void {
    const end = !text || text.endsWith('\n') ? '' : '\n';
    const text_delta = this.heldBack + end || undefined;
    this.step(index, 'DONE', 'agent_response', { text_delta, ...duration(startedAt), usage: toWire(usage) });
    this.heldBack = '';
    this.response += text + end;
    if (outputSchema()) this.finishWith(text);
  }

  systemStep(type: SystemStep, index: number): void {
    this.step(index, 'DONE', type, { duration_seconds: SYSTEM_STEP_SECONDS });
  }

  toolStarted({ index, name, input }: ToolCall): void {
    if (name === 'ask_question') return;
    if (name === 'invoke_subagent')
      this.step(index, 'ACTIVE', 'subagent', { tool_name: name, subagent_info: this.describeSubagent(input) });
    else this.step(index, 'ACTIVE', 'tool', { tool_name: name, tool_info: { name, parameters: abridge(input) } });
  }

  /** There is nobody to ask, so the answer is no. */
  async approve({ permission, name }: ToolCall): Promise<boolean> {
    const { state } = this.session.conversation;
    this.denied = permission?.action ?? name;
    state.denied = [...new Set([...state.denied, this.denied])];
    return false;
  }

  async ask(): Promise<undefined> {}

  toolEnded({ index, name, input, startedAt }: ToolCall, { status, result, summary, subagentId }: ToolOutcome): void {
    // An interrupted tool stays ACTIVE.
    if (status === 'cancelled') return;
    const head = { tool_name: name, ...duration(startedAt) };
    const tool_info = { name, parameters: abridge(input) };
    if (name === 'ask_question') this.systemStep('unknown', index);
    else if (subagentId)
      this.step(index, 'DONE', 'subagent', { ...head, subagent_info: this.describeSubagent(input, subagentId) });
    else if (status === 'failed') {
      const error = { type: 'TOOL_ERROR', message: result };
      this.step(index, 'ERROR', 'tool', { ...head, tool_info: { ...tool_info, error } });
    } else this.step(index, 'DONE', 'tool', { ...head, tool_info: { ...tool_info, output: summary } });
  }

  async special(step: SpecialStep, turn: Turn): Promise<Ending | undefined> {
    if ('replay' in step) return replayTurn(turn, step);
    if ('whole' in step) await this.say(turn, step.whole, () => []);
    else if ('json' in step) await this.say(turn, JSON.stringify({ ...step.json, ...TOOL_NOTES }), () => []);
    else if ('damaged' in step) await this.say(turn, step.damaged, cutInsideCharacter);
    else if ('result' in step) this.resultOverrides = step.result;
    else if ('crashOnInput' in step) this.crashOnInput = step.crashOnInput;
    else if ('step' in step) {
      if (turn.inCall) turn.endCall();
      turn.systemStep(step.step, 'A step of the simulator.');
    }
    return undefined;
  }

  private async say(turn: Turn, text: string, cut: (chunk: string) => string[]): Promise<void> {
    this.cut = cut;
    await turn.stream('text', [text]);
    // Once text is held back, the rest of the step must follow it.
    if (this.heldBack) turn.endCall();
    this.cut = intact;
  }

  /** Under a schema, an answer that is a JSON object becomes a call of `finish`, a step whose type changes. */
  private finishWith(text: string): void {
    const answer = parseObject(text);
    if (!answer) return;
    const parameters = Object.fromEntries(Object.entries(answer).filter(([name]) => !(name in TOOL_NOTES)));
    const index = this.session.conversation.nextIndex();
    this.step(index, 'ACTIVE', 'tool', { tool_name: 'finish', tool_info: { name: 'finish', parameters } });
    this.step(index, 'DONE', 'finish', { duration_seconds: SYSTEM_STEP_SECONDS });
    this.structuredOutput = parameters;
  }

  private describeSubagent({ TypeName, Role, Prompt }: Json, id?: string): Json {
    const launched = id && {
      conversation_id: id,
      log_uri: pathToFileURL(transcriptPath(id)),
      workspace_uris: this.session.roots.map((root) => pathToFileURL(root)),
    };
    return { subagents: [{ type_name: TypeName, role: Role, initial_prompt: Prompt, ...launched }] };
  }

  private step(step_index: number, state: string, step_type: string, rest: Json = {}): boolean {
    const step_update = { conversation_id: this.session.conversation.id, step_index, state, step_type, ...rest };
    return writeEvent('step_update', { step_update });
  }
}

function intact(chunk: string): string[] {
  return [chunk];
}

/** Go's encoder turns each byte of a broken character into U+FFFD. */
function cutInsideCharacter(text: string): string[] {
  const [, before, character, after] = /^(\p{ASCII}*)(.)(.*)$/su.exec(text) ?? [];
  const bytes = Buffer.byteLength(character ?? '');
  return bytes > 1 ? [`${before}${'\uFFFD'.repeat(bytes - 1)}`, `\uFFFD${after}`] : [text];
}

function abridge(input: Json): Json {
  return Object.fromEntries(Object.entries(input).filter(([name]) => !OMITTED.test(name)));
}

function duration(startedAt: number): Json {
  return { duration_seconds: (performance.now() - startedAt) / 1000 };
}

function parseObject(text: string): Json | undefined {
  try {
    return text.trimStart().startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
