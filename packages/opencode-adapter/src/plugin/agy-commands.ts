import { cachedCommands, oneLine } from '@opencode-agy/engine';
import type { Instance } from './instance.ts';

/** One of agy's commands or skills in the host's menu. */
export interface MenuCommand {
  /** The prefix keeps it from replacing a command of the host's. */
  name: string;
  description: string;
  /** What agy is sent for it. */
  message(typed: string): string;
  /** What the user is told if another provider's model is selected. */
  refusal: string;
}

export function agyCommands({ options, host }: Instance): MenuCommand[] {
  return (
    cachedCommands(options.stateDir, host.directory)
      // `/agy:open` opens the dialog.
      .filter(({ name }) => /^[\w.:-]+$/.test(name) && name !== 'open')
      .map(({ name, description = '' }) => ({
        name: `agy:${name}`,
        description: oneLine(description, 200),
        message: (typed) => `/${name} ${typed}`.trim(),
        refusal: `/agy:${name} needs an Antigravity model. Pick one with /models, and type it again.`,
      }))
  );
}
