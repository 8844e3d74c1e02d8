import type { Scenario } from '../../agy-sim/src/index.ts';
import { createUser, repository, type User } from './user.ts';

export function installed(scenario?: Scenario, options: object = {}, env = {}): User {
  const user = createUser(scenario, { env });
  user.write({ plugin: [[repository, options]] });
  user.write({ plugin: [repository] }, 'tui.json');
  return user;
}

/** What `doctor` finds that is not ok, one line each. */
export async function troubles(user: User, ...flags: string[]): Promise<string[]> {
  const findings: Record<string, string>[] = await user.json('doctor', ...flags);
  return findings.filter(({ status }) => status !== 'ok').map((f) => `${f.status} ${f.name}: ${f.detail} | ${f.fix}`);
}
