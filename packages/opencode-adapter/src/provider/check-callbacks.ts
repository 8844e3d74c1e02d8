import type { Options } from '@opencode-agy/chat';
import type { AgyCallbacks } from '../public.d.ts';

/** What is wrong with a program's callbacks, a sentence for each problem. */
export function checkCallbacks(callbacks: AgyCallbacks, { permissions }: Options): string[] {
  const problems = Object.entries(callbacks)
    .filter(([, callback]) => callback !== undefined && typeof callback !== 'function')
    .map(([name, callback]) => `"${name}" must be a function, got ${callback === null ? 'null' : typeof callback}.`);
  if (callbacks.onPermission && permissions === 'allow')
    problems.push('"permissions": "allow" grants every step without calling "onPermission". Remove one of them.');
  return problems;
}
