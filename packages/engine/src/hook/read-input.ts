import type { Socket } from 'node:net';
import * as z from 'zod/mini';
import { orUndefined } from '../errors/or-undefined.ts';
import { lenient, text } from '../text/lenient.ts';

const maxInputBytes = 64 * 1024 * 1024;

const hookInput = z.object({
  conversationId: text,
  /** From 1.5.4, like `cwd` and `toolCall.id`. */
  hookEventName: text,
  cwd: text,
  stepIdx: lenient(z.number()),
  toolCall: lenient(z.object({ id: text, name: z.string(), args: lenient(z.record(z.string(), z.unknown())) })),
  invocationNum: lenient(z.number()),
  initialNumSteps: lenient(z.number()),
  executionNum: lenient(z.number()),
  terminationReason: text,
  fullyIdle: lenient(z.boolean()),
});
export type HookInput = z.infer<typeof hookInput>;

/** What agy gave the hook. bash cannot close half a connection, so the input ends where its JSON is whole. */
export function readInput(socket: Socket, onInput: (input: HookInput) => void): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  socket.on('data', function onData(chunk: Buffer) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxInputBytes) return void socket.destroy();
    const mayBeWhole = /(^|\})\s*$/.test(chunk.subarray(-8).toString());
    const input = mayBeWhole && orUndefined(() => hookInput.parse(JSON.parse(Buffer.concat(chunks).toString())));
    // TCP holds bash's next write until this one is acknowledged, which takes 40 ms unless we send something.
    if (!input) return void socket.write(' ');
    socket.off('data', onData).resume();
    onInput(input);
  });
}

/** Anything that is not clearly one of the two harmless events counts as a step. */
export function eventOf(input: HookInput): string {
  if (input.toolCall) return 'PreToolUse';
  if (input.hookEventName) return input.hookEventName;
  if ((input.fullyIdle ?? input.terminationReason ?? input.executionNum) !== undefined) return 'Stop';
  return (input.invocationNum ?? input.initialNumSteps) !== undefined ? 'PreInvocation' : 'PreToolUse';
}
