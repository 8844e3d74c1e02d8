import { expect, test } from 'vitest';
import { paginate, success } from '../../src/relay/result-pages.ts';
import { never, openRelay } from './rig.ts';

test.each(['before', 'after'])(
  'a call that agy repeats %s its answer, ahead of the cancel, runs once',
  async (when) => {
    const { relay, requests } = openRelay();
    const givenUp = new AbortController();
    const first = relay.call('test', {}, givenUp.signal);
    const answer = () => requests[0]?.respond(success('PASS'));
    if (when === 'after') {
      // The tool's own running time.
      setTimeout(answer, 200);
      await first;
    }
    const second = relay.call('test', {}, never);
    givenUp.abort();
    answer();
    expect(await second).toEqual(success('PASS'));
    expect(requests).toHaveLength(1);
  },
);

type Rig = ReturnType<typeof openRelay>;

test.each<[string, (rig: Rig) => unknown, string]>([
  ['an edit of its own', ({ announce }) => announce('2', 'write_file', { Path: 'a', Content: '' }), 'new'],
  ['a command', ({ announce }) => announce('2', 'run_command', { CommandLine: 'git revert HEAD' }), 'new'],
  ['another relayed tool', ({ relay }) => relay.call('fix', {}, never), 'new'],
  ['a read', ({ announce }) => announce('2', 'read_file', { Path: 'a' }), 'old'],
])('a call that outlasted the wait, made again after %s, gets the right run', async (_, between, run) => {
  const rig = openRelay(1);
  const { relay, requests } = rig;
  await relay.call('test', {}, never);
  await between(rig);
  await relay.call('test', {}, never);
  for (const [index, request] of requests.entries())
    request.respond(success(request.name === 'fix' ? '' : index === 0 ? 'old' : 'new'));
  const told = (await relay.calls?.undelivered())?.flatMap((part) =>
    part.type === 'text' ? (/^(old|new)$/.exec(part.text)?.[0] ?? []) : [],
  );
  expect(told).toEqual([run]);
});

test('calls that agy announced together reach the caller together', () => {
  const { relay, requests, announce } = openRelay();
  for (const id of ['1', '2']) announce(id, 'mcp_agyrelay_test');
  void relay.call('test', {}, never);
  expect(requests).toHaveLength(0);
  void relay.call('test', {}, never);
  expect(requests).toHaveLength(2);
});

test('a call is not held for one that agy makes only afterwards', async () => {
  const { relay, requests, announce } = openRelay();
  for (const id of ['1', '2']) announce(id, 'mcp_agyrelay_test');
  void relay.call('test', {}, never);
  await expect.poll(() => requests, { timeout: 4000 }).toHaveLength(1);
});

test.each([0, -1, 1.5, 4])('page %s of three is an error that names the range', (page) => {
  expect(paginate('r1', success('x'.repeat(20_000)))(page)).toEqual({
    ...success('This result has pages 1 to 3.'),
    isError: true,
  });
});
