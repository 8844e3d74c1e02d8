import type { Sim } from '../src/index.ts';
import { AgyProcess, type Launch } from './agy-process.ts';

export type Tokens = Record<string, number>;

export interface Event {
  event: string;
  conversation_id?: string;
  step_update?: { state: string; step_type: string; text_delta?: string; usage?: Tokens };
  result?: { status: string; response: string; usage: Tokens; [key: string]: unknown };
}

export const STREAM = ['--input-format', 'stream-json', '--output-format', 'stream-json'];

/** Runs agy to its end with no input. */
export async function runOnce(sim: Sim, args: string[], launch?: Launch) {
  const agy = new AgyProcess<Event>(sim, args, launch);
  return Object.assign(agy, { code: await agy.end() });
}

/** Sends every prompt at once on stdin, and runs agy to its end. */
export async function runStream(sim: Sim, prompts: unknown[], flags: string[] = [], launch?: Launch) {
  const agy = startStream(sim, prompts, flags, launch);
  return Object.assign(agy, { code: await agy.end() });
}

export function startStream(sim: Sim, prompts: unknown[], flags: string[] = [], launch?: Launch): AgyProcess<Event> {
  const agy = new AgyProcess<Event>(sim, [...STREAM, ...flags], launch);
  for (const content of prompts) agy.send({ event: 'user', message: { content } });
  return agy;
}

export function resume({ lines }: AgyProcess<Event>): string[] {
  return ['--conversation', lines[0]?.conversation_id ?? ''];
}
