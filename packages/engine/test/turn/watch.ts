import { EventEmitter, once } from 'node:events';
import type { Scenario, Step as SimStep } from '@opencode-agy/agy-sim';
import type { Delivery, EngineConfig, Step, Turn, TurnEvent, Verdict } from '../../src/index.ts';
import { type Ask, openRig } from '../headless/rig.ts';

type EventOf<Type> = Extract<TurnEvent, { type: Type }>;
/** Undefined leaves the request open. */
export type Decide = (step: Step) => Verdict | undefined;

export const allow: Decide = () => ({ allow: true });
export const leaveOpen: Decide = () => undefined;
export const rejection = { allow: false, by: 'user', reason: 'you rejected it' } as const;
export const say = (text: string): Delivery => ({ compose: () => [{ type: 'text', text }] });

/** A command that goes to the background at once, and runs when its gate is opened. */
export const slow = (run: string, until = 'go'): SimStep => ({ run, waitMs: 0, until });

/** Reads a turn as it goes. */
export function watch(turn: Turn, decide: Decide = allow) {
  const events: TurnEvent[] = [];
  const arrivals = new EventEmitter();
  turn.listen((event) => {
    events.push(event);
    arrivals.emit('event');
    const verdict = event.type === 'permission' && decide(event.step);
    if (verdict) event.respond(verdict);
  });
  const all = <Type extends TurnEvent['type']>(type: Type) =>
    events.filter((event): event is EventOf<Type> => event.type === type);
  /** The first such event, past or future. */
  async function next<Type extends TurnEvent['type']>(type: Type, fits = (_event: EventOf<Type>): unknown => true) {
    for (; ; await once(arrivals, 'event')) {
      const found = all(type).find(fits);
      if (found) return found;
      if (all('end').length > 0) throw new Error(`The turn ended with no such ${type}: ${JSON.stringify(events)}`);
    }
  }
  const done = turn.ended.then((end) => ({
    ...end,
    id: end.conversationId ?? '',
    text: all('text')
      .map(({ text }) => text)
      .join(''),
    notices: all('notice').map(({ text }) => text),
    asked: all('permission').map(({ step }) => step),
    unjudged: all('unjudged').map(({ step }) => step),
    jobs: all('job').map(({ job }) => job),
    steps: all('step').flatMap(({ step }) => (step.status === 'running' ? [] : step)),
  }));
  return { turn, all, next, done, waiting: () => next('progress', ({ text }) => text.includes('Waiting for')) };
}

/** An engine on the simulator, over ACP unless `config` says otherwise. */
export function openChat(scenario: Scenario = {}, config: Partial<EngineConfig> = {}) {
  const rig = openRig(scenario, { transport: 'acp', ...config });
  const send = (text: string, request: Ask = {}, decide?: Decide) => watch(rig.start(text, request), decide);
  /** Starts a turn in which agy does these steps. */
  const play = (steps: SimStep[], decide?: Decide, request?: Ask) => {
    rig.sim.script({ rules: [{ when: 'play', steps }] });
    return send('play', request, decide);
  };
  /** The first turn that agy begins by itself, and the option that hears of it. */
  const overhear = (decide?: Decide) => {
    let onAside: Ask['onAside'];
    const unprompted = new Promise<ReturnType<typeof watch>>((resolve) => {
      onAside = (aside) => aside.type === 'unprompted' && resolve(watch(aside.turn, decide));
    });
    return { onAside, unprompted };
  };
  const requests = (method: string) => rig.sim.received('request').filter((request) => request.method === method);
  return { ...rig, send, play, overhear, requests };
}
