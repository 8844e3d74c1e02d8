import { isDeepStrictEqual } from 'node:util';
import type { Denial, Step, Verdict } from '../events/events.ts';
import { touchesHookDenial } from '../hook/hook.ts';
import { isTooLong, overPathLimit } from '../state/paths.ts';
import type { Conversation, ConversationSpec, WirePermission } from '../transport/transport.ts';
import { Backstop } from './backstop.ts';
import type { TurnContext } from './context.ts';
import { detourDenial } from './detour.ts';
import type { Turn } from './turn.ts';

interface Ruling {
  input: Step['input'];
  /** Missing while the caller decides. */
  verdict?: Verdict;
}

/** A step can outlast its turn, so these are kept for each open conversation. */
const rulingsOf = new WeakMap<object, Map<string, Ruling>>();
/** Not every step of a subagent's has an end that we see, so the oldest rulings make room. */
const maxRulings = 256;

const longPathDenial: Denial = {
  allow: false,
  by: 'rule',
  reason: `its path has ${overPathLimit}`,
  feedback: `That path has ${overPathLimit}. Use a shorter one.`,
};

/** Gets each step one verdict, at the hook or at agy's own request, whichever comes first. */
export class Judge {
  /** Every further step gets this, unasked. */
  private standingDenial?: Denial;
  /** For each step that the caller has yet to decide about, what denies it and takes its prompt back. */
  private readonly undecided = new Set<(denial: Denial) => void>();
  private readonly rulings: Map<string, Ruling>;
  private readonly backstop: Backstop;

  constructor(
    private readonly context: TurnContext,
    private readonly spec: ConversationSpec,
    private readonly turn: Turn,
    private readonly conversation: Conversation,
    private readonly onDenial: (denial: Denial, request: WirePermission) => void,
  ) {
    const owner = conversation.background ?? conversation;
    this.rulings = rulingsOf.get(owner) ?? new Map();
    rulingsOf.set(owner, this.rulings);
    this.backstop = new Backstop(turn, conversation);
  }

  decide(request: WirePermission): void {
    const { subagentId, signal } = request;
    const step = this.marked(request.step, subagentId);
    const earlier = this.rulings.get(step.id);
    const ruling: Ruling = { input: comparable(step.input) };
    this.remember(step.id, ruling);
    this.backstop.forget(step.id);
    this.turn.amendStep(step.id, { judged: true });
    const respond = (verdict: Verdict): void => {
      if (signal.aborted || ruling.verdict) return;
      ruling.verdict = verdict;
      if (!verdict.allow) this.turn.amendStep(step.id, { denial: verdict });
      request.respond(verdict);
      if (!verdict.allow) this.onDenial(verdict, request);
    };
    const known = (isDeepStrictEqual(earlier?.input, ruling.input) && earlier?.verdict) || this.unasked(step);
    if (known) respond(known);
    else this.ask({ ...step, judged: true }, signal, respond);
  }

  /** Denies the steps that wait for a verdict, and all further ones until `judgeAgain`. */
  denyAll(denial: Denial): void {
    this.standingDenial = denial;
    for (const overrule of this.undecided) overrule(denial);
  }

  judgeAgain(): void {
    this.standingDenial = undefined;
  }

  /** The step with all that we know of it. */
  marked(step: Step, owner = this.conversation.id): Step {
    const ruling = this.rulings.get(step.id);
    const isInternal = this.context.conversations.isInternal(this.spec.account, owner, step.action);
    return {
      ...step,
      judged: step.judged || ruling !== undefined,
      ...(ruling?.verdict?.allow === false && { denial: ruling.verdict }),
      ...(isInternal && { internal: true }),
    };
  }

  /** Takes each marked step when it starts and when it ends. One that we have cancelled fails without running. */
  watch(step: Step, isCancelled: boolean): void {
    if (step.status !== 'running') this.rulings.delete(step.id);
    const isExempt = needsNoVerdict(step) && !this.conversation.hook?.isTouchedBy(step);
    if (step.judged || isExempt || (isCancelled && step.status !== 'done')) this.backstop.forget(step.id);
    else this.backstop.watch(step);
  }

  reportOpenSteps(): void {
    this.backstop.reportAll();
  }

  close(): void {
    this.backstop.close();
  }

  private ask(step: Step, gone: AbortSignal, onVerdict: (verdict: Verdict) => void): void {
    const overruled = new AbortController();
    const respond = (verdict: Verdict): void => {
      this.undecided.delete(overrule);
      onVerdict(verdict);
    };
    const overrule = (denial: Denial): void => {
      respond(denial);
      overruled.abort();
    };
    this.undecided.add(overrule);
    this.turn.ask({ type: 'permission', step, signal: AbortSignal.any([gone, overruled.signal]), respond });
  }

  private unasked(step: Step): Verdict | undefined {
    if ('path' in step.action && isTooLong(step.action.path ?? '')) return longPathDenial;
    if (this.conversation.hook?.isTouchedBy(step)) return touchesHookDenial;
    const detour = detourDenial(step, this.spec.account);
    if (detour) return detour;
    if (needsNoVerdict(step)) return { allow: true };
    return this.standingDenial ?? (this.spec.relay?.owns(step) ? { allow: true } : undefined);
  }

  private remember(id: string, ruling: Ruling): void {
    this.rulings.set(id, ruling);
    if (this.rulings.size <= maxRulings) return;
    const running = new Set(this.conversation.background?.list().map((job) => job.id));
    const oldest = [...this.rulings.keys()].find((other) => !running.has(other));
    if (oldest) this.rulings.delete(oldest);
  }
}

const needsNoVerdict = ({ action, internal }: Step): boolean => action.kind === 'bookkeeping' || internal === true;

/** Without the caption that agy adds to a call, and strips before it runs one. */
function comparable({ toolSummary: _, ...input }: Step['input']): Step['input'] {
  return input;
}
