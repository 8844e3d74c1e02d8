import { setTimeout as sleep } from 'node:timers/promises';
import type { Content, ToolResult } from '../events/events.ts';
import type { Turn } from '../turn/turn.ts';
import { resultTool } from './tool-list.ts';

interface Execution {
  id: string;
  name: string;
  signature: string;
  result: Promise<ToolResult>;
  /** How many of agy's calls are waiting for it now. */
  waiters: number;
  delivered: boolean;
  /** agy waited long enough for it that it may have given up. */
  wasSlow?: boolean;
}

/** agy cuts the middle out of a result over 10,240 bytes. */
const pageBytes = 9400;
const overtakenMs = 250;

/** A turn's calls to the caller's tools. Each runs once, however long it takes, and even if agy is restarted. */
export class ToolCalls {
  private readonly executions: Execution[] = [];

  /** After `waitMs` agy is told that a call is still running, so that its own limit does not fail it. */
  constructor(
    private readonly turn: Turn,
    private readonly waitMs: number,
  ) {}

  /** `gone` fires when agy has given up on the answer. */
  async call(name: string, input: Record<string, unknown>, gone: AbortSignal): Promise<ToolResult> {
    const signature = JSON.stringify([name, input]);
    // A model that has seen a call time out tends to make it again, and that can overtake the news of the time-out.
    const twin = this.executions.findLast((earlier) => earlier.signature === signature);
    if (twin && (twin.waiters > 0 || twin.wasSlow)) await sleep(overtakenMs);
    const repeated = this.executions.find(
      (earlier) => earlier.signature === signature && !earlier.delivered && earlier.waiters === 0,
    );
    return this.wait(repeated ?? this.execute(name, input, signature), 1, gone);
  }

  /** A text of our own, in pages if need be. */
  give(text: string, gone: AbortSignal): Promise<ToolResult> {
    return this.wait(this.add('', '', Promise.resolve({ content: [{ type: 'text', text }], isError: false })), 1, gone);
  }

  async read(id: unknown, page: unknown, gone: AbortSignal): Promise<ToolResult> {
    const execution = this.executions.find((candidate) => candidate.id === id);
    return execution
      ? this.wait(execution, Number(page) || 1, gone)
      : failure(`There is no result "${id}" in this turn.`);
  }

  /** Waits for the calls that agy gave up on, and returns their results as a message. */
  async undelivered(): Promise<Content[] | undefined> {
    const content: Content[] = [];
    for (const execution of this.executions.filter(({ delivered }) => !delivered)) {
      const { content: result, isError } = pageOf(execution, await execution.result, 1);
      execution.delivered = true;
      content.push(
        {
          type: 'text',
          text: `Your earlier call of ${execution.name} has now ${isError ? 'failed' : 'ended'}. Do not repeat it. Its result:`,
        },
        ...result,
      );
    }
    return content.length > 0 ? content : undefined;
  }

  private execute(name: string, input: Record<string, unknown>, signature: string): Execution {
    const { turn } = this;
    const result = new Promise<ToolResult>((respond) => {
      void turn.ended.then(() => respond(failure('The turn has ended.')));
      turn.ask({ type: 'tool', name, input, respond, signal: turn.signal });
    });
    return this.add(name, signature, result);
  }

  private add(name: string, signature: string, result: Promise<ToolResult>): Execution {
    const execution = { id: `r${this.executions.length + 1}`, name, signature, result, waiters: 0, delivered: false };
    this.executions.push(execution);
    return execution;
  }

  private async wait(execution: Execution, page: number, gone: AbortSignal): Promise<ToolResult> {
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.waitMs).unref();
      gone.addEventListener('abort', () => resolve(undefined));
    });
    const since = performance.now();
    execution.waiters++;
    const result = await Promise.race([execution.result, timeUp]);
    execution.waiters--;
    execution.wasSlow ||= performance.now() - since > overtakenMs / 2;
    clearTimeout(timer);
    if (result && !gone.aborted) {
      execution.delivered = true;
      // agy may give up while the answer is on its way.
      gone.addEventListener('abort', () => (execution.delivered = false));
      return pageOf(execution, result, page);
    }
    const text = `${execution.name} is still running. Do not call it again: call ${resultTool} with id "${execution.id}" to wait for it.`;
    return { content: [{ type: 'text', text }], isError: false };
  }
}

export const failure = (text: string): ToolResult => ({ content: [{ type: 'text', text }], isError: true });

function pageOf({ id }: Execution, result: ToolResult, page: number): ToolResult {
  const bytes = Buffer.from(result.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n'));
  const pages = Math.ceil(bytes.length / pageBytes);
  if (pages <= 1) return result;
  // Back to the first byte of a character.
  const boundary = (at: number): number => (((bytes[at] ?? 0) & 0xc0) === 0x80 ? boundary(at - 1) : at);
  const text = bytes.toString('utf8', boundary((page - 1) * pageBytes), boundary(page * pageBytes));
  const next =
    page < pages ? `For the rest, call ${resultTool} with id "${id}" and page ${page + 1}.` : 'This is the end.';
  const images = page === 1 ? result.content.filter((part) => part.type === 'image') : [];
  return { ...result, content: [{ type: 'text', text: `${text}\n[Page ${page} of ${pages}. ${next}]` }, ...images] };
}
