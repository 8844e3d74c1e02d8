import { join } from 'node:path';
import * as z from 'zod/mini';
import { StateFile } from '../state/state-file.ts';
import { sha256 } from '../text/sha256.ts';

/** Headless agy has no flag for instructions. They go into a message, and only when the conversation lacks them. */
export class StandingInstructions {
  private readonly told: StateFile<string>;

  constructor(folder: string) {
    this.told = new StateFile(join(folder, 'instructions.json'), z.string());
  }

  /** What the next message has to say about them, if anything. */
  news(instructions = ''): string | undefined {
    const told = this.told.read();
    if (!instructions) return told && 'The standing instructions that the user gave earlier no longer apply.';
    if (told === sha256(instructions)) return undefined;
    return `The user's standing instructions for this conversation, in place of any earlier ones:\n<instructions>\n${instructions}\n</instructions>`;
  }

  noteHeard(instructions = ''): void {
    if (!instructions) this.told.remove();
    else if (this.told.read() !== sha256(instructions)) this.told.write(sha256(instructions));
  }
}
