import { join } from 'node:path';
import * as z from 'zod/mini';
import { StateFile } from '../state/state-file.ts';

export const googlesPosition =
  'Google does not support third-party coding agents on personal plans, and has suspended accounts for using them. Its wording also covers re-seeded history, forwarded instructions and scripted runs, which this provider uses. A Gemini API key or an Enterprise account is the supported route: see `opencode-agy accounts add`.';

/** The notice, the first time that an account is seen on a personal plan. */
export function personalPlanNotice(stateDir: string, account: string, plan: string): string | undefined {
  const file = new StateFile(join(stateDir, 'told-of-plan.json'), z.array(z.string()));
  const told = file.read() ?? [];
  if (told.includes(account)) return undefined;
  file.write([...told, account]);
  return `agy is signed in with a personal plan (${plan}). ${googlesPosition}`;
}
