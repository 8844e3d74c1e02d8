import * as clack from '@clack/prompts';
import { badInput, Cancelled } from '../errors/errors.ts';

export const canAsk = Boolean(process.stdin.isTTY && process.stderr.isTTY);

// On stderr, so that a prompt never enters `--json` output.
const output = process.stderr;

/** Throws unless the user agrees, here or with `--yes`. */
export async function requireConsent(message: string, yes: boolean | undefined): Promise<void> {
  if (yes) return;
  if (!canAsk) throw badInput(`${message} There is no terminal to ask on, so add --yes to agree.`);
  if (!(await confirm(message))) throw new Cancelled();
}

export const confirm = (message: string): Promise<boolean> =>
  answer<boolean>(clack.confirm({ message, initialValue: false, output }));

export const choose = <Value extends string>(message: string, options: clack.Option<Value>[]): Promise<Value> =>
  answer<Value>(clack.select({ message, options, output }));

export const enter = (message: string, initialValue: string): Promise<string> =>
  answer<string>(clack.text({ message, initialValue, output }));

async function answer<Value>(prompt: Promise<Value | symbol>): Promise<Value> {
  const value = await prompt;
  if (clack.isCancel(value)) throw new Cancelled();
  return value as Value;
}
