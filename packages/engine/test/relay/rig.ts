import { setMaxListeners } from 'node:events';
import type { Step, ToolRequest } from '../../src/events/events.ts';
import { readAction } from '../../src/events/read-action.ts';
import { Relay } from '../../src/relay/relay.ts';

export const never = new AbortController().signal;
setMaxListeners(0, never);

/** A relay whose requests wait in `requests`. */
export function openRelay(waitMs = 60_000, names = ['test', 'fix']) {
  const requests: ToolRequest[] = [];
  const turn = {
    ask: (request: ToolRequest) => requests.push(request),
    emit: () => {},
    signal: never,
    ended: new Promise(() => {}),
  };
  const list = names.map((name) => ({ name, inputSchema: { type: 'object' } }));
  const relay = new Relay({ list, lean: false }, { turn, waitMs });
  const announce = (id: string, name: string, input = {}, status: Step['status'] = 'running') => {
    const action = readAction(name, input, '/project');
    relay.watch({ type: 'step', step: { id, name, input, action, status, directory: '/project', judged: false } });
  };
  return { relay, requests, announce };
}
