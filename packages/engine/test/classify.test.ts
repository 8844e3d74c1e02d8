import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { AgyErrorKind } from '../src/errors/agy-error.ts';
import { classify, isKnownFailure } from '../src/errors/classify.ts';

/** As agy words an error of the Gemini API. */
const withKey = (code: number, status: string, message: string, details = '') =>
  `agent executor error: generating and executing: Error ${code}, Message: ${message}, Status: ${status}, Details: [${details}]`;
const keyQuota = (limit: number, quotaId: string) =>
  withKey(
    429,
    'RESOURCE_EXHAUSTED',
    `You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: example/requests, limit: ${limit}, model: gemini-3.1-pro\nPlease retry in 41.5s.`,
    `map[quotaId:${quotaId}] map[retryDelay:41s]`,
  );

const texts = {
  groupQuota: 'Third-party quota reached. Please switch to Gemini models. Resets in 3h49m54s.',
  modelQuota: 'You have exhausted your quota on this model.',
  noQuota: keyQuota(0, 'RequestsPerMinutePerProjectPerModel'),
  minuteQuota: keyQuota(10, 'RequestsPerMinutePerProjectPerModel'),
  dayQuota: keyQuota(20, 'RequestsPerDayPerProjectPerModel'),
  prepaid: "Your organization's prepaid balance is insufficient. Contact your administrator to add funds.",
  credits: 'Your AI credits balance is too low to continue.',
  badKey: withKey(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.'),
  expiredToken: 'UNAUTHENTICATED (code 401): Request had invalid authentication credentials.',
  unverified: 'Eligibility check failed: Your current account is not eligible. Verify your account to continue.',
  filtered: "The prompt could not be submitted. It contains sensitive words that violate Google's policy.",
};

const byKind: Partial<Record<AgyErrorKind, string[]>> = {
  quota: [
    texts.groupQuota,
    texts.modelQuota,
    texts.noQuota,
    texts.minuteQuota,
    texts.prepaid,
    texts.credits,
    'invalid model selection (--model "x"): RESOURCE_EXHAUSTED (code 429): Resets in 2h39m52s',
    '[agy] print timeout after 23s\nRESOURCE_EXHAUSTED: Resets in 2h39m52s',
    'transport error (ResourceExhausted, HTTP 429): Individual quota reached. Resets in 1h.',
    'AGY_ERROR: {"short_error":"You have exhausted your capacity on this model.","error_code":429}',
    withKey(429, 'RESOURCE_EXHAUSTED', 'Your prepayment credits are depleted.'),
    withKey(402, 'RESOURCE_EXHAUSTED', 'Your prepayment credits are depleted.'),
    withKey(429, 'RESOURCE_EXHAUSTED', 'Your project has exceeded its monthly spending cap.'),
  ],
  'rate-limit': [
    'Eligibility check failed: RESOURCE_EXHAUSTED (code 429): Resource has been exhausted (e.g. check quota).',
    'AGY_ERROR: {"status":"RESOURCE_EXHAUSTED","code":429}',
    'Error: HTTP 429 Too Many Requests',
  ],
  capacity: [
    'Eligibility check failed: UNAVAILABLE (code 503): The service is currently unavailable.',
    'Our servers are experiencing high traffic right now, please try again in a minute.',
    'RESOURCE_EXHAUSTED (code 429): No capacity available for model gemini-4-neon on the server',
    withKey(429, 'RESOURCE_EXHAUSTED', 'Resource exhausted. Please try again later.'),
    withKey(503, 'UNAVAILABLE', 'This model is currently experiencing high demand.'),
    withKey(504, 'DEADLINE_EXCEEDED', 'Deadline expired before operation could complete.'),
  ],
  network: [
    'Eligibility check failed: Post "https://example.invalid/v1internal:loadCodeAssist": EOF',
    'authentication failed: token validation failed due to a network error',
    'Authentication required: Post "https://oauth2.example.invalid/token": i/o timeout',
    'Post "https://example.invalid/v1": tls: x509: certificate signed by unknown authority',
    'rpc error: code = Unavailable desc = dial tcp 192.0.2.1:443: connection refused',
    'The stream was interrupted. Please continue the task you were working on.',
  ],
  region: [
    'Eligibility check failed: Your account is not eligible, because it is not currently available in your location.',
    'FAILED_PRECONDITION (code 400): User location is not supported for the API use.',
  ],
  suspended: [
    'Eligibility check failed: PERMISSION_DENIED (code 403): This service has been disabled in this account.',
    withKey(403, 'PERMISSION_DENIED', "Permission denied: Consumer 'project:1' has been suspended."),
  ],
  ineligible: [
    texts.unverified,
    'PERMISSION_DENIED (code 403): Verify your account to continue.',
    'Verification required. Please complete verification in your browser to continue.',
    'Eligibility check failed: unknown reason',
    withKey(403, 'PERMISSION_DENIED', 'The caller does not have permission'),
  ],
  refused: [
    texts.filtered,
    `INVALID_ARGUMENT (code 400): ${texts.filtered}`,
    'agent executor error: the response was blocked by safety filters (PROHIBITED_CONTENT)',
    withKey(400, 'INVALID_ARGUMENT', 'The input token count (1200000) exceeds the maximum number of tokens allowed.'),
  ],
  'signed-out': [
    texts.badKey,
    texts.expiredToken,
    'oauth2: "invalid_grant" "Token has been expired or revoked."',
    'google: could not find default credentials',
    'Authentication expired. Please log back in.',
    'Error: Please sign in to view available models.',
    'GEMINI_API_KEY is not set; pass an API key in _meta.apiKey',
    'modelProvider is set to "gemini" in settings.json, but the GEMINI_API_KEY environment variable is not set.',
    withKey(403, 'PERMISSION_DENIED', 'Your API key was reported as leaked. Please use another API key.'),
  ],
  'unknown-model': [
    'Unknown model ID: x',
    withKey(404, 'NOT_FOUND', 'Publisher Model `projects/p/publishers/google/models/gemini-0` not found.'),
    'The requested model was not found, or your project does not have access to it.',
    withKey(404, 'NOT_FOUND', 'models/gemini-0 is not found for API version v1beta.'),
  ],
  outdated: ['This version of Antigravity is no longer supported.'],
  timeout: ['AGY_ERROR: {"short_error":"print timeout after 2s","status":"DEADLINE_EXCEEDED"}'],
  'conversation-lost': ['Failed to read session 1; retry, or load it with session/load'],
  crash: ['The Antigravity process serving this session exited unexpectedly'],
  failed: [
    'INVALID_ARGUMENT (code 400): Request contains an invalid argument.',
    withKey(500, 'INTERNAL', 'Internal error encountered.'),
    'invalid model selection',
    // The status outranks whatever the message mentions.
    'INVALID_ARGUMENT (code 400): the description of tool "quota reached" is too long',
    withKey(400, 'INVALID_ARGUMENT', 'enum[0] "UNAVAILABLE (code 503)" is invalid: connection refused'),
    'error: /model is unavailable with --input-format stream-json',
    'cannot parse settings.json: error 429 bytes in',
  ],
};

describe.each(Object.entries(byKind))('%s', (kind, cases) => {
  test.each(cases)('%s', (said) => expect(classify(said).kind).toBe(kind));
});

test.each([
  ['groupQuota', 'group'],
  ['credits', 'group'],
  ['modelQuota', 'model'],
  ['noQuota', 'model'],
  ['minuteQuota', 'model'],
  ['prepaid', 'account'],
] as const)('%s covers the %s', (name, scope) => expect(classify(texts[name]).quotaScope).toBe(scope));

test.each([
  ['groupQuota', (3 * 3600 + 49 * 60 + 54) * 1000],
  ['minuteQuota', 41_500],
  ['dayQuota', undefined],
  ['noQuota', undefined],
] as const)('%s resets after %s ms', (name, resetsAt) => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  expect(classify(texts[name]).resetsAt).toBe(resetsAt);
});

test.each([
  ['expiredToken', true],
  ['badKey', false],
  ['unverified', false],
  ['filtered', false],
  ['groupQuota', false],
] as const)('whether a restart can help with %s: %s', (name, helps) =>
  expect(classify(texts[name]).needsRestart).toBe(helps),
);

test('the model that Google names is kept', () => expect(classify(texts.noQuota).model).toBe('gemini-3.1-pro'));

test("the message is the cause, the fix, agy's words and the log", () => {
  const { what, fix, message } = classify(texts.modelQuota, '/logs/a.log');
  expect(message).toBe(`${what}. ${fix} agy said: ${texts.modelQuota} (log: /logs/a.log)`);
});

test.each(['The server returned error 429, so I added a retry.', 'That service is unavailable on weekends.'])(
  'prose is no failure: %s',
  (said) => expect(isKnownFailure(said)).toBe(false),
);

test('whatever agy says, the message is one short line that a terminal does not act on', () => {
  const holds = (said: string) => /^\P{Cc}{10,1500}$/u.test(classify(said.repeat(50)).message);
  fc.assert(fc.property(fc.string({ unit: 'binary' }), holds), { seed: 9 });
});
