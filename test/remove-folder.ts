import { rm } from 'node:fs/promises';

/** A process that is ending can still write there. Unlike `rmSync`, `rm` then lists the folder again. */
export const removeFolder = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 10 });
