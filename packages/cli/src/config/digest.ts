import { createHash } from 'node:crypto';

/** Stands for a text in the state folder, which must not hold what a config holds. */
export const digest = (text: string): string => createHash('sha256').update(text).digest('hex');
