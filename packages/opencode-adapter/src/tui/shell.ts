import type { CliRenderer, Renderable, RGBA } from '@opentui/core';
import type { Answers, Method, Reply, Signal, Subject } from './protocol.ts';
import type { Solid } from './solid.ts';

/** What the dialog and the sidebar need from a host's TUI. */
export interface Shell {
  renderer: CliRenderer;
  solid: Solid;
  /** These three are reactive. */
  colors(): Record<Tone, RGBA>;
  sessionId(): string | undefined;
  /** The selected model, if it is one of agy's. */
  modelId(): string | undefined;
  send(signal: Signal): Promise<Reply>;
  /** Undefined when the user leaves with Esc. */
  select<Value>(menu: Menu<Value>): Promise<Value | undefined>;
  show(render: () => Renderable, onClose: () => void): void;
  close(): void;
  toast(message: string, variant: 'info' | 'error'): void;
  /** Once this has ended, a toast is shown over that chat. */
  openChat(sessionId: string): void | Promise<void>;
  /** Opens an empty chat, and gives its id. */
  newChat(): Promise<string>;
}

export type Tone = 'text' | 'muted' | 'warning';

export interface Menu<Value> {
  title: string;
  placeholder?: string;
  choices: Choice<Value>[];
  /** In place of the host's search, which would draw a row for each of thousands of choices. */
  search?(query: string): Choice<Value>[];
}

export interface Choice<Value> {
  title: string;
  value: Value;
  description?: string;
  footer?: string;
}

/** Asks the server plugin about the chat on the screen. Throws what it answers with an error. */
export async function ask<Name extends Method>(shell: Shell, method: Name, subject?: Subject): Promise<Answers[Name]> {
  const reply = await shell.send({ method, sessionId: shell.sessionId(), modelId: shell.modelId(), ...subject });
  if ('error' in reply) throw new Error(reply.error);
  return reply.answer as Answers[Name];
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : JSON.stringify(error));
