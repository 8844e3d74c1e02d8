import { expect, test } from 'vitest';
import { ToolCalls } from '../src/relay/tool-calls.ts';
import { Turn } from '../src/turn/turn.ts';

test.each(['before', 'after'])(
  'a call that agy repeats %s its answer, ahead of the cancel, runs once',
  async (when) => {
    const turn = new Turn('default');
    const calls = new ToolCalls(turn, 60_000);
    const result = { content: [{ type: 'text', text: 'built' } as const], isError: false };
    const givenUp = new AbortController();
    const first = calls.call('build', {}, givenUp.signal);
    const [request] = await turn.take();
    const answer = () => request?.type === 'tool' && request.respond(result);
    if (when === 'after') {
      // The tool's own running time.
      setTimeout(answer, 200);
      await first;
    }
    const second = calls.call('build', {}, new AbortController().signal);
    givenUp.abort();
    answer();
    expect(await second).toEqual(result);
    turn.end('done');
    expect(await turn.take()).toMatchObject([{ type: 'end' }]);
  },
);
