import { expect, test } from 'vitest';
import { breakAtSpaces } from '../src/text/break-at-spaces.ts';

test.each([
  ['  weekly, resets on 2027-01-31 at 14:05', '  weekly, resets on\n  2027-01-31 at 14:05'],
  ['agy --conversation 3d32d4d1-aaaa-bbbb', 'agy --conversation\n3d32d4d1-aaaa-bbbb'],
  ['short   lines\n\n  stay', 'short   lines\n\n  stay'],
])('%j breaks only at a space', (text, broken) => {
  expect(breakAtSpaces(text, 26)).toBe(broken);
});
