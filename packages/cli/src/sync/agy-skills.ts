import { lstatSync, mkdirSync, readlinkSync, rmdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { orUndefined } from '@opencode-agy/engine';
import type { Change } from './plan.ts';

/** The `skills` in one of agy's config folders. We only ever make and remove links there. */
export class AgySkills {
  readonly path: string;

  constructor(folder: string) {
    this.path = join(folder, 'skills');
  }

  /** Where the link of this name leads. Anything else gives its own path. */
  current(name: string): string | undefined {
    const link = join(this.path, name);
    const found = orUndefined(() => lstatSync(link));
    return found && (found.isSymbolicLink() ? resolve(this.path, readlinkSync(link)) : link);
  }

  /** Adds to `undo` how to take each step back. */
  apply(changes: Change<string>[], undo: (() => void)[]): void {
    for (const change of changes) {
      const link = join(this.path, change.name);
      if (change.type !== 'add') {
        const before = readlinkSync(link);
        unlinkSync(link);
        undo.push(() => symlinkSync(before, link, 'junction'));
      }
      if (change.type === 'remove') continue;
      if (mkdirSync(this.path, { recursive: true })) undo.push(() => rmdirSync(this.path));
      symlinkSync(change.item, link, 'junction');
      undo.push(() => unlinkSync(link));
    }
  }
}
