import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Step } from '../events/events.ts';
import { readAction } from '../events/read-action.ts';
import type { Guest } from '../wsl/guest.ts';
import { findSubagent, type Subagent } from './find-subagent.ts';
import type { HookInput } from './read-input.ts';

/** Judges the steps of one conversation and of its subagents. */
export interface HookListener {
  directory: string;
  /** agy waits for the answer, even after a cancel. A rejection denies the step. */
  onStep(call: HookCall): Promise<HookAnswer>;
  /** The model has stopped. It will go on by itself unless it is `fullyIdle`. */
  onStop(stop: { fullyIdle: boolean; subagent?: Subagent }): void;
}

export interface HookCall {
  /** Its id is ACP's: a subagent's has the subagent's id and a colon in front. */
  step: Step;
  /** Its place in its conversation, which is all the id that headless gives it. */
  index?: number;
  subagent?: Subagent;
  /** Fires when nobody waits for the answer any more. */
  signal: AbortSignal;
}

/** After `pass` agy may still ask. */
export type HookAnswer = { decision: 'pass' | 'auto_approve' } | { decision: 'deny'; reason: string };

interface Registration {
  listener: HookListener;
  waiting: Set<AbortController>;
}

/** A subagent's first step may come before the file that names its parent. */
const linkWaitMs = 2000;

const deny = (reason: string): HookAnswer => ({ decision: 'deny', reason });

/** Takes each call of one agy's hook to the conversation that it belongs to, and to no other. */
export class Listeners {
  private readonly registrations = new Map<string, Registration>();

  constructor(
    private readonly agyDir: string,
    private readonly guest?: Guest,
  ) {}

  add(conversationId: string, listener: HookListener): () => void {
    const registration: Registration = { listener, waiting: new Set() };
    this.registrations.set(conversationId, registration);
    return () => {
      if (this.registrations.get(conversationId) === registration) this.registrations.delete(conversationId);
      for (const call of registration.waiting) call.abort();
    };
  }

  /** `gone` is aborted when the hook's process ends. */
  async judge({ conversationId = '', toolCall, stepIdx, cwd }: HookInput, gone: AbortController): Promise<HookAnswer> {
    if (!toolCall) return deny('The step could not be read, so it could not be checked.');
    let owner = this.ownerOf(conversationId);
    for (let waited = 0; !owner && waited < linkWaitMs; waited += 50) {
      await sleep(50);
      owner = this.ownerOf(conversationId);
    }
    if (!owner || gone.signal.aborted) return deny('No open chat owns this step, so nobody can allow it.');

    const { listener, waiting, subagent } = owner;
    const { name, args: input = {}, id: callId = String(stepIdx ?? randomUUID()) } = toolCall;
    // A subagent can be given a workspace of its own.
    const own = subagent && cwd && (this.guest?.resolve(listener.directory, cwd) ?? cwd);
    const directory = own || listener.directory;
    const id = subagent ? `${subagent.id}:${callId}` : callId;
    const { signal } = gone;
    waiting.add(gone);
    try {
      const action = readAction(name, input, directory, {}, this.guest);
      const step: Step = {
        id,
        name,
        action,
        input,
        directory,
        status: 'running',
        judged: false,
        subagent: subagent?.role,
      };
      const closed = new Promise<HookAnswer>((resolve) =>
        signal.addEventListener('abort', () => resolve(deny('The chat was closed.'))),
      );
      return await Promise.race([closed, listener.onStep({ step, index: stepIdx, subagent, signal })]);
    } catch {
      return deny('The step could not be checked.');
    } finally {
      waiting.delete(gone);
    }
  }

  // agy's JSON leaves out a field that is false.
  stopped({ conversationId = '', fullyIdle = false }: HookInput): void {
    const owner = this.ownerOf(conversationId);
    owner?.listener.onStop({ fullyIdle, subagent: owner.subagent });
  }

  private ownerOf(id: string): (Registration & { subagent?: Subagent }) | undefined {
    const own = this.registrations.get(id);
    if (own) return own;
    const parents = [...this.registrations].flatMap(([rootId, registration]) => {
      const subagent = findSubagent(this.agyDir, rootId, id);
      return subagent ? [{ ...registration, subagent }] : [];
    });
    // agy can write to its own folder, so one chat could claim another's subagent.
    return parents.length === 1 ? parents[0] : undefined;
  }
}
