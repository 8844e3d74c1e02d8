import { callIdPrefix, providerId } from '../host.ts';
import { type PastCall, toModelSteps } from '../write-parts/past-steps.ts';
import type { Stored, ToolPart } from './messages.ts';

type Message = Stored[number];
type Part = Message['parts'][number];

const isByAgy = ({ info }: Message): boolean =>
  info.role === 'assistant' && info.providerID === providerId && !info.summary;

/** The chat as another provider is to read it. agy's reasoning is left out, and with it our own lines. */
export function forOthers(messages: Stored): Stored {
  const runs: Stored[] = [];
  for (const message of messages) {
    const run = runs.at(-1);
    if (run?.[0] && isByAgy(run[0]) && isByAgy(message)) run.push(message);
    else runs.push([message]);
  }
  return runs.flatMap((run) => (run[0] && isByAgy(run[0]) ? rewrite(run[0], run) : run));
}

function rewrite({ info }: Message, run: Stored): Stored {
  const parts = run
    .flatMap((message) => message.parts)
    .flatMap((part): Part | [] => {
      if (part.type === 'tool') return part.callID.startsWith(callIdPrefix) ? withoutFiller(asHostCall(part)) : part;
      return part.type === 'text' && part.text.trim() ? part : [];
    });
  // The host leaves out a message that failed, as one does when the quota runs out, but its steps were taken.
  return toModelSteps(parts, callOf).map((step) => ({ info: { ...info, error: undefined }, parts: step }));
}

/** The host passes on the result of a call only if it ran the tool itself. */
export function asHostCall(part: ToolPart): ToolPart {
  const { providerExecuted: _, ...metadata } = part.metadata ?? {};
  return { ...part, metadata };
}

/** Version 0.1.0 gave a card a number and empty fields. They are no parameters, and a model would copy them. */
function withoutFiller(part: ToolPart): ToolPart {
  if (!Array.isArray(part.state.input.n)) return part;
  const input = Object.entries(part.state.input).filter(([key, value]) => key !== 'n' && value !== '');
  return { ...part, state: { ...part.state, input: Object.fromEntries(input) } };
}

function callOf(part: Part): PastCall | undefined {
  if (part.type !== 'tool') return undefined;
  const { state } = part;
  return { name: part.tool, input: state.input, error: state.status === 'error' ? state.error : undefined };
}
