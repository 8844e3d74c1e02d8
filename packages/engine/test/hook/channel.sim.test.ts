import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Channel } from '../../src/channel/channel.ts';
import { PrivateFolder } from '../../src/channel/private-folder.ts';
import { runAsAgy, stepIn } from './rig.ts';
import { bundleHost, startHost } from './start-host.ts';

let bundle: string;
beforeAll(async () => {
  bundle = await bundleHost();
});

test.each([`${'0'.repeat(64)}\n`, 'GET / HTTP/1.1\r\n'.repeat(10)])(
  'a connection without the key gets nothing (%#)',
  async (line) => {
    const served: unknown[] = [];
    const entrance = new Channel().open((socket) => served.push(socket));
    onTestFinished(entrance.close);
    const socket = connect(Number((await entrance.ticket).address), '127.0.0.1');
    socket.write(line);
    expect(await text(socket)).toBe('');
    expect(served).toEqual([]);
  },
);

describe.each([
  ['usual', 'client.bash'],
  ['no-bash', 'client.cjs'],
] as const)('on a machine that is %s', (mode, expected) => {
  test(`${expected} answers, with no runtime on PATH`, async () => {
    const { added, client } = await startHost(bundle, mode);
    expect(client).toBe(expected);
    expect(JSON.parse((await runAsAgy(added, stepIn('chat'))).stdout)).toEqual({ decision: 'deny', reason: 'No: ls' });
  });

  test('a hook that waits fails when the host is killed, and trusts nobody who takes its port', async () => {
    const { child, added, client, nextLine } = await startHost(bundle, mode);
    const waiting = runAsAgy(added, stepIn('chat', {}, 'schedule'));
    await nextLine();
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect(await waiting).toMatchObject({ exitCode: 1, stdout: '' });

    const port = /(?:127\.0\.0\.1\/|"address":)(\d+)/.exec(readFileSync(join(added, '..', client), 'utf8'))?.[1];
    const successor = createServer((socket) => socket.on('error', () => {}).end('\n\n')).listen(
      Number(port),
      '127.0.0.1',
    );
    onTestFinished(() => void successor.close());
    await once(successor, 'listening');
    expect(await runAsAgy(added, stepIn('chat'))).toMatchObject({ exitCode: 1, stdout: '' });
  });
});

test("the next start removes a killed host's folder, and nothing else", async () => {
  const { child, stateDir, added } = await startHost(bundle, 'usual');
  mkdirSync(join(stateDir, 'channel', `mine-${child.pid}-notes`));
  child.kill('SIGKILL');
  await once(child, 'exit');
  new PrivateFolder(stateDir).remove();
  expect(readdirSync(dirname(dirname(added)))).toEqual([`mine-${child.pid}-notes`]);
});

test("a running host's folder stays until it exits", async () => {
  const { child, stateDir, added } = await startHost(bundle, 'usual');
  new PrivateFolder(stateDir).remove();
  expect(existsSync(added)).toBe(true);
  child.stdin.end();
  await once(child, 'exit');
  expect(existsSync(added)).toBe(false);
});
