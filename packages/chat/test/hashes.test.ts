import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { hashParts } from '../src/history/hashes.ts';

const hashOf = (text: string): string => hashParts([{ type: 'text', text }]);
const stored = (text: string): string =>
  createHash('sha256').update(`text ${text.length}\0${text}`).digest('base64url');

test.each([0, 1, 300, 5000, 50_000])(
  'texts of about %i characters that differ in one keep their own hashes',
  (size) => {
    const texts = ['a', 'b'].map((letter) => `${'x'.repeat(size / 4)}${letter}`.padEnd(size, 'x'));
    for (const text of [...texts, ...texts, ...texts.toSorted()]) expect(hashOf(text)).toBe(stored(text));
  },
);
