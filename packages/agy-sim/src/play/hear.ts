import type { Turn } from '../core/turn.ts';
import { countTokens } from '../core/usage.ts';
import { currentAuth } from '../runtime/account.ts';
import { claim, record, scenario } from '../runtime/control.ts';
import type { Image } from '../script/records.ts';
import type { Step } from '../script/steps.ts';

const MESSAGE_LIMIT_BYTES = 192_000;
const IMAGE_TOKENS = 1100;
const ECHO_CHARS = 200;

export interface Message {
  text: string;
  images: Image[];
  /** What hooks have put before it. */
  injected?: string[];
}

let lastingFailure: Step | undefined;

/** Gives a user message to the model, and returns what the model will do about it. */
export function hear(turn: Turn, message: Message, fallback: (echo: string) => Step[] = sayEcho): Step[] {
  const { session, view } = turn;
  const { conversation } = session;
  const text = cutMessage(message.text);
  const images = session.model.id.startsWith('gpt-oss') ? [] : message.images;
  const remembered = conversation.userMessages.length;

  conversation.state.tokens += countTokens(text) + images.length * IMAGE_TOKENS;
  const index = conversation.addUserMessage(text, session.model.label);
  const steps = lastingFailure ? [lastingFailure] : (matchRule(text) ?? fallback(echoOf(text)));
  record({
    type: 'prompt',
    conversationId: conversation.id,
    text,
    images,
    model: session.model.id,
    mode: session.mode,
    cwd: session.cwd,
    systemAppend: session.systemAppend,
    agent: session.agent?.name,
    remembered,
    auth: currentAuth() ?? 'login',
    mcpTools: session.mcp.tools().map(({ name }) => name),
    injected: message.injected ?? [],
  });

  // A recording brings its own opening.
  if (steps[0] && 'replay' in steps[0]) return steps;
  view.userMessage(index);
  // The title is a model's work too, so a turn that fails at once gets none.
  if (!conversation.state.title && !(steps[0] && 'fail' in steps[0])) {
    conversation.state.title = titleOf(text);
    conversation.save();
    view.title(conversation.state.title);
  }
  return steps;
}

export function failFromNowOn(step: Step): void {
  lastingFailure = step;
}

/** The rule whose text ends last in the prompt; of equals the longer text, then the earlier rule. */
export function matchRule(text: string, accepts: (when: string) => boolean = () => true): Step[] | undefined {
  return (scenario.rules ?? [])
    .map((rule, index) => ({ ...rule, index, end: rule.when ? text.lastIndexOf(rule.when) + rule.when.length : 0 }))
    .filter(({ when }) => accepts(when) && text.includes(when))
    .sort((a, b) => b.end - a.end || b.when.length - a.when.length)
    .find(({ index, times }) => times === undefined || claim('rules', index, times))?.steps;
}

function cutMessage(text: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= MESSAGE_LIMIT_BYTES) return text;
  return `${bytes.toString('utf8', 0, MESSAGE_LIMIT_BYTES)}\n<truncated ${bytes.length - MESSAGE_LIMIT_BYTES} bytes>`;
}

function sayEcho(echo: string): Step[] {
  return [{ say: echo }];
}

function echoOf(text: string): string {
  return `echo: ${[...lastLine(text)].slice(0, ECHO_CHARS).join('')}`;
}

function titleOf(text: string): string {
  const words = lastLine(text).match(/[\p{L}\p{N}]{1,20}/gu) ?? ['Untitled'];
  return words
    .slice(0, 5)
    .map((word) => word.replace(/^./u, (initial) => initial.toUpperCase()))
    .join(' ');
}

function lastLine(text: string): string {
  return (text.split('\n').findLast((line) => line.trim()) ?? '').trim();
}
