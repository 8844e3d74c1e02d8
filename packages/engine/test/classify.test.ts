import fc from 'fast-check';
import { expect, test } from 'vitest';
import { classify } from '../src/errors/classify.ts';

test.each([
  ['quota', 'Third-party quota reached. Please switch to Gemini models. Resets in 3h49m54s.'],
  ['quota', 'invalid model selection (--model "x"): RESOURCE_EXHAUSTED (code 429): Resets in 2h39m52s'],
  ['quota', 'Your AI credits balance is too low to continue.'],
  [
    'rate-limit',
    'Eligibility check failed: RESOURCE_EXHAUSTED (code 429): Resource has been exhausted (e.g. check quota).',
  ],
  ['capacity', 'Eligibility check failed: UNAVAILABLE (code 503): The service is currently unavailable.'],
  ['network', 'Eligibility check failed: Post "https://example.invalid/v1internal:loadCodeAssist": EOF'],
  ['network', 'authentication failed: token validation failed due to a network error'],
  ['network', 'Authentication required: Post "https://oauth2.example.invalid/token": i/o timeout'],
  [
    'region',
    'Eligibility check failed: Your current account is not eligible, because it is not currently available in your location.',
  ],
  [
    'suspended',
    'PERMISSION_DENIED (code 403): This service has been disabled in this account for violation of Terms of Service.',
  ],
  ['signed-out', 'Authentication expired. Please log back in.'],
  ['signed-out', 'GEMINI_API_KEY is not set; pass an API key in _meta.apiKey'],
  ['unknown-model', 'Unknown model ID: x'],
  ['conversation-lost', 'Failed to read session 1; retry, or load it with session/load'],
  ['crash', 'The Antigravity process serving this session exited unexpectedly'],
  ['failed', 'INVALID_ARGUMENT (code 400): Request contains an invalid argument.'],
  ['failed', 'invalid model selection'],
])('%s: %s', (kind, said) => expect(classify(said)).toMatchObject({ kind, message: expect.stringContaining(said) }));

test('whatever agy says, the message is one short line that a terminal does not act on', () => {
  const holds = (said: string) => /^\P{Cc}{10,1500}$/u.test(classify(said.repeat(50)).message);
  fc.assert(fc.property(fc.string({ unit: 'binary' }), holds), { seed: 9 });
});
