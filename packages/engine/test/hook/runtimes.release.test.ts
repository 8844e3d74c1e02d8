import { beforeAll, describe, expect, test } from 'vitest';
import { installHost } from '../../../../scripts/hosts/install.ts';
import { hosts } from '../../../../test/harness/hosts.ts';
import { runAsAgy, stepIn } from './rig.ts';
import { bundleHost, startHost } from './start-host.ts';

let bundle: string;
beforeAll(async () => {
  bundle = await bundleHost();
});

describe.each(hosts)("under $name's binary", ({ version }) => {
  test.each([
    ['usual', 'client.bash'],
    ['no-bash', 'client.cjs'],
  ] as const)('the hook answers on a machine that is %s, through %s', { timeout: 180_000 }, async (mode, expected) => {
    const { added, client } = await startHost(bundle, mode, await installHost(version));
    expect(client).toBe(expected);
    expect(JSON.parse((await runAsAgy(added, stepIn('chat'))).stdout)).toEqual({ decision: 'deny', reason: 'No: ls' });
  });
});
