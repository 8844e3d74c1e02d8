import type { Options } from '@opencode-agy/chat';
import { AgyError } from '@opencode-agy/engine';
import type { AgyCallbacks } from '../public.d.ts';

/** What is wrong with a program's callbacks, if anything. */
export function checkCallbacks(callbacks: AgyCallbacks, { permissions }: Options): AgyError | undefined {
  const bad = (problem: string): AgyError =>
    new AgyError({ kind: 'bad-input', message: `Bad option for the agy provider: ${problem}` });
  for (const [name, callback] of Object.entries(callbacks)) {
    if (callback !== undefined && typeof callback !== 'function')
      return bad(`"${name}" must be a function, got ${callback === null ? 'null' : typeof callback}.`);
  }
  if (!callbacks.onPermission || permissions !== 'allow') return undefined;
  return bad('"permissions": "allow" grants every step without calling "onPermission". Remove one of them.');
}
