import { once } from 'node:events';
import { expect, test } from 'vitest';
import { createSim, type Scenario, type Step } from '../src/index.ts';
import { AcpClient } from './acp-client.ts';
import { httpServer } from './mcp-servers.ts';

async function connect(server: object, steps: Step[], scenario?: Scenario, flags = ['--process-per-session']) {
  const sim = createSim({
    asks: 'nothing',
    ...scenario,
    rules: [{ when: '', steps: [...steps, { sayResult: 'all' }] }],
  });
  const agy = await AcpClient.start(sim, flags);
  await agy.open('session/new', { mcpServers: [server] });
  return { sim, agy };
}

test('a long result loses its middle, and the largest tool is dropped', async () => {
  const tools = { small: '', large: 'x'.repeat(61_000) };
  const { config, requests } = await httpServer('host', tools, () => `head${'.'.repeat(20_000)}tail`);
  const { sim, agy } = await connect(config, [{ mcp: 'small' }, { mcp: 'large' }]);
  expect(await agy.answerTo('go')).toMatch(/^head\.+\n<truncated 9768 bytes>\n\.+tail\nunknown tool: large$/);
  expect(sim.received('mcp')).toMatchObject([{ dropped: ['large'] }]);
  expect(requests.slice(0, 2)).toEqual([
    { url: '/.well-known/oauth-protected-resource', secret: undefined },
    { url: '/mcp', secret: 'sesame' },
  ]);
});

test('a slow call is cancelled at the limit, and the turn goes on', async () => {
  let cancelled: Promise<unknown> | undefined;
  const { config } = await httpServer('host', { slow: '' }, async (_args, signal) => {
    cancelled = once(signal, 'abort');
    return String(await cancelled);
  });
  const { agy } = await connect(config, [{ mcp: 'slow' }], { mcpCallLimitMs: 500 });
  expect(await agy.answerTo('go')).toBe(
    'MCP tool call to server "host" timed out after 3m0s: context deadline exceeded',
  );
  await expect(cancelled).resolves.toBeDefined();
});

test('parallel calls are open at once, and a later call can quote a result', async () => {
  const waiting: (() => void)[] = [];
  const { config } = await httpServer('host', { meet: '', page: '' }, async ({ page }) => {
    if (page) return `page ${typeof page} ${page}`;
    await new Promise<void>((resolve) => waiting.push(resolve) === 2 && waiting.map((release) => release()));
    return 'next=7';
  });
  const steps = [
    { parallel: [{ mcp: 'meet' }, { mcp: 'meet' }], overlap: true },
    { while: 'next=', steps: [{ mcp: 'page', args: { page: '#{{next=(\\d+)}}' } }] },
  ];
  const { agy } = await connect(config, steps);
  expect(await agy.answerTo('go')).toBe('next=7\nnext=7\npage number 7');
});

test('an HTTP server is ignored without --process-per-session', async () => {
  const { config, requests } = await httpServer('host', { echo: '' });
  const { agy } = await connect(config, [{ mcp: 'echo' }], {}, []);
  expect(await agy.answerTo('go')).toEqual('unknown tool: echo');
  expect(requests).toEqual([]);
});

test('a server that is not ready gives a session without tools', async () => {
  const silent = { name: 'host', command: process.execPath, args: ['-e', 'process.stdin.resume()'] };
  const { agy } = await connect(silent, [{ mcp: 'echo' }], { mcpReadyLimitMs: 50 });
  expect(await agy.answerTo('go')).toBe('unknown tool: echo');
});
