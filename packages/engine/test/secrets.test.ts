import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AgyError } from '../src/errors/agy-error.ts';
import { oneLine } from '../src/text/plain-text.ts';
import { keepSecret, maskingKeys, withoutKeys } from '../src/text/secrets.ts';

const key = 'AIzaPlantedAIza0123456789';
keepSecret(key);

test('text reads the same however it is cut into chunks, but for the key', () => {
  const pieces = fc.array(fc.constantFrom(key, 'AIza', 'A', 'AIzaPlanted', ' and '), { maxLength: 8 });
  fc.assert(
    fc.property(pieces, fc.integer({ min: 1, max: 30 }), (parts, size) => {
      const whole = parts.join('');
      let shown = '';
      const emit = maskingKeys<{ type: string; text?: string }>(({ text = '' }) => (shown += text));
      for (let at = 0; at < whole.length; at += size) emit({ type: 'text', text: whole.slice(at, at + size) });
      emit({ type: 'end' });
      expect(shown).toBe(whole.replaceAll(key, 'API_KEY_REMOVED'));
    }),
    { seed: 4 },
  );
});

test('a key is masked at any depth, and what is not data is kept', () => {
  const { signal } = new AbortController();
  expect(withoutKeys({ signal, step: { input: [{ [key]: `KEY=${key}` }] } })).toEqual({
    signal,
    step: { input: [{ API_KEY_REMOVED: 'KEY=API_KEY_REMOVED' }] },
  });
});

test('a line that is cut short does not end in half a key', () =>
  expect(oneLine(`the key ${key}`, 20)).not.toContain('AIza'));

test('an error holds no key', () => expect(AgyError.from(`bad ${key}`).message).not.toContain(key));

test("a proxy's placeholder is not taken for a key", () => {
  keepSecret('none');
  expect(withoutKeys('none of them')).toBe('none of them');
});

test('a tool call that the caller is to run arrives as agy wrote it', () => {
  const call = { type: 'tool', input: { content: key } };
  const seen: object[] = [];
  maskingKeys((event) => seen.push(event))(call);
  expect(seen).toEqual([call]);
});
