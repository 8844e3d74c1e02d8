// What another provider is given of agy's turns: its answers, and its steps as calls that are followed by their results.
import { permissionTool, stillRunning } from '../host.ts';

/** One of the calls in agy's turns, as a host stored it. */
export interface PastCall {
  name: string;
  input: unknown;
  /** The message of a call that failed. */
  error?: string;
}

/**
 * Sorts the text and calls of agy's neighbouring messages into model steps: some text, and then some calls. Google
 * refuses a call that follows another message of the model's, and Anthropic can refuse text after a call.
 */
export function toModelSteps<Part>(parts: Part[], callOf: (part: Part) => PastCall | undefined): Part[][] {
  const calls = parts.map(callOf);
  const steps: Part[][] = [];
  let afterCall = false;
  for (const [place, part] of parts.entries()) {
    const call = calls[place];
    if (call?.name === permissionTool) continue;
    if (call?.error === stillRunning && calls.slice(place + 1).some((later) => isSame(call, later))) continue;
    if (steps.length === 0 || (afterCall && !call)) steps.push([]);
    steps.at(-1)?.push(part);
    afterCall = call !== undefined;
  }
  return steps;
}

const isSame = (call: PastCall, other?: PastCall): boolean =>
  call.name === other?.name && JSON.stringify(call.input) === JSON.stringify(other.input);
