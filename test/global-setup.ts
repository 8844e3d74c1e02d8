import { installHost } from '../scripts/hosts/install.ts';
import { hosts } from './harness/hosts.ts';

export async function setup(): Promise<void> {
  await Promise.all(hosts.map((host) => installHost(host.version)));
}
