import { mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSim, type Scenario, type Step as SimStep } from '@opencode-agy/agy-sim';
import { onTestFinished } from 'vitest';
import {
  type Content,
  defaultConfig,
  Engine,
  type EngineConfig,
  type Turn,
  type TurnEvent,
  type TurnRequest,
  type Verdict,
} from '../../src/index.ts';

interface Reading {
  /** Everything is allowed without it. */
  verdict?: Verdict;
  onEvent?: (event: TurnEvent) => unknown;
}

export type Ask = Partial<TurnRequest> & Reading & { id?: string; model?: string };

/** An engine on the simulator, headless unless `config` says otherwise, which is closed with the test. */
export function openRig(scenario: Scenario = {}, config: Partial<EngineConfig> = {}) {
  const sim = createSim(scenario);
  const [stateDir, directory] = [mkdtempSync(join(homedir(), 'state-')), mkdtempSync(join(homedir(), 'project-'))];
  const limits = { interactive: { concurrency: 0, maxPerWindow: 0 } };
  const engine = new Engine({
    ...defaultConfig(),
    binary: sim.binary,
    transport: 'headless',
    stateDir,
    limits,
    ...config,
  });
  onTestFinished(() => engine.close());

  const start = (message: string | Content[], { id, model, ...request }: Ask = {}) =>
    engine.start({
      ...{ directory, lane: 'interactive', mode: 'default', route: { account: 'default', model, reason: 'test' } },
      plan: () => ({
        resume: id ? { id } : undefined,
        compose: ({ fit }) => fit(typeof message === 'string' ? [{ type: 'text', text: message }] : message),
      }),
      ...request,
    });
  const ask = (message: string | Content[], request?: Ask) => gather(start(message, request), request);
  /** A turn in which agy does these steps. */
  const play = (steps: SimStep[], request?: Ask) => {
    sim.script({ rules: [{ when: 'play', steps }] });
    return ask('play', request);
  };
  return { sim, engine, stateDir, directory, start, ask, play };
}

/** Reads a turn to its end, and answers what it asks. */
export async function gather(turn: Turn, { verdict = { allow: true }, onEvent }: Reading = {}) {
  const events = [];
  for await (const event of turn) {
    if (event.type === 'permission') event.respond(verdict);
    onEvent?.(event);
    events.push(event);
  }
  const texts = (type: string) => events.flatMap((event) => (event.type === type && 'text' in event ? event.text : []));
  const end = await turn.ended;
  return {
    ...end,
    id: end.conversationId,
    asked: events.flatMap((event) => (event.type === 'permission' ? event.step : [])),
    unjudged: events.flatMap((event) => (event.type === 'unjudged' ? event.step : [])),
    text: texts('text').join(''),
    notices: texts('notice'),
    progress: texts('progress'),
    steps: events.flatMap((event) => (event.type === 'step' && event.step.status !== 'running' ? event.step : [])),
  };
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
