import type { AgyErrorKind, QuotaScope } from './agy-error.ts';

export interface Cause {
  kind: AgyErrorKind;
  what: string;
  fix: string;
  quotaScope?: QuotaScope;
  isTransient?: boolean;
  needsRestart?: boolean;
}

interface KnownFailure extends Cause {
  /** The HTTP statuses that it comes with. A text that states another is never this failure, whatever it mentions. */
  statuses: number[];
  /** Missing where the status says it all. */
  subject?: RegExp;
}

/** How the advice begins that depends on the account. */
export const runAgy = 'Run `agy` in a terminal';
export const keyFix = 'Check the key in Google AI Studio; `opencode-agy accounts check` tests it.';
const tryAnotherModel = 'Pick another model, or ask agy to go on in a few minutes.';

const signedOut = {
  kind: 'signed-out',
  what: 'agy is not signed in',
  fix: `${runAgy} and sign in; \`opencode-agy doctor\` tests it.`,
  // agy reads its sign-in when it starts, and an expired token is renewed then.
  needsRestart: true,
} as const;
const noRoom = {
  kind: 'capacity',
  what: 'Google has no room for this model right now',
  fix: tryAnotherModel,
  isTransient: true,
} as const;
const notAdmitted = {
  kind: 'ineligible',
  what: 'Google does not admit this account',
  fix: `${runAgy} to see what Google asks for, or use another account (\`opencode-agy accounts add\`).`,
} as const;

/** The first that fits wins, so a narrower cause stands above the wider one. */
export const knownFailures: KnownFailure[] = [
  {
    statuses: [403],
    subject:
      /disabled in this account|violation of terms of service|(CONSUMER_SUSPENDED|TOS_VIOLATION)|has been suspended/i,
    kind: 'suspended',
    what: 'Google has suspended this account',
    fix: 'Appeal with Google, or use another API-key account (`opencode-agy accounts add`).',
  },
  {
    statuses: [400, 402, 403, 429],
    subject: /prepayment credits are depleted|prepaid balance is insufficient|exceeded its (monthly )?spend(ing)? cap/i,
    kind: 'quota',
    quotaScope: 'account',
    what: "This account's balance or spending cap is used up",
    fix: 'Add funds or raise the cap with Google, and then run `opencode-agy reset`.',
  },
  {
    statuses: [429],
    subject: /quota exceeded for [^\n]{0,200}limit: 0\b/i,
    kind: 'quota',
    quotaScope: 'model',
    what: "This account's plan has no quota for this model",
    fix: "Pick another model, or turn on billing for the key's project.",
  },
  {
    statuses: [429],
    subject: /exhausted your (quota|capacity) on this model|exceeded your current quota|quota exceeded for /i,
    kind: 'quota',
    quotaScope: 'model',
    what: "This model's quota is spent",
    fix: 'Pick another model, or wait.',
  },
  {
    statuses: [429],
    // AI credits only pay for what goes past a group's quota, so the other groups still work.
    subject: /quota reached|credits balance is too low|resets in ~?\d/i,
    kind: 'quota',
    quotaScope: 'group',
    what: "agy's quota is spent",
    fix: 'Pick a model of another group or wait; `opencode-agy usage` shows what is left.',
  },
  {
    statuses: [429],
    // The last is how Vertex AI says that a model's shared capacity is taken.
    subject:
      /no capacity available|experiencing high (traffic|demand)|model is overloaded|resource exhausted\. please try/i,
    ...noRoom,
  },
  {
    statuses: [429],
    kind: 'rate-limit',
    what: 'Google is throttling this account',
    fix: 'Wait a few minutes before the next message.',
  },
  {
    statuses: [400, 403],
    subject: /location is not supported|not (currently )?available in your (location|country)/i,
    kind: 'region',
    what: 'Google does not offer this model in your region',
    fix: "Check the account's country and any proxy that agy goes through.",
  },
  {
    statuses: [400, 403],
    subject:
      /prompt could not be submitted|prohibited.(use policy|content)|blocked (by|due to|for) [\w' ]{0,30}(safety|filter|recitation)|content filter/i,
    kind: 'refused',
    what: "Google's content filter refused this request",
    fix: 'Undo the message and reword it.',
  },
  {
    statuses: [400, 413],
    subject: /input token count.{0,40}exceeds|payload size exceeds|prompt is too long|request entity too large/i,
    kind: 'refused',
    what: 'The conversation is too large for this model',
    fix: 'Compact the chat, or start a new one.',
  },
  {
    statuses: [400, 401, 403],
    subject:
      /API.key (is not set|(is )?not valid|(has )?expired|was reported as leaked)|API_KEY_(INVALID|\w+_BLOCKED)|API_KEY environment variable is not set|Error 401, Message/i,
    kind: 'signed-out',
    what: 'Google did not accept the API key or credentials',
    fix: keyFix,
  },
  {
    // A fault on the way to Google can read as a lost sign-in or a failed eligibility check, but has no HTTP status.
    statuses: [],
    subject:
      /network (issue|error|is unreachable)|i\/o timeout|dial tcp|no such host|connection (refused|reset)|TLS handshake|x509: |proxyconnect|": (unexpected )?EOF|": context deadline exceeded|stream was interrupted/i,
    kind: 'network',
    what: 'agy could not reach Google',
    fix: 'Check the connection and any proxy, then ask agy to go on.',
    isTransient: true,
  },
  {
    statuses: [400, 401, 403],
    subject: /verify your account|verification required|VALIDATION_REQUIRED/i,
    kind: 'ineligible',
    what: 'Google wants this account verified',
    fix: `${runAgy}, and follow the link that it shows.`,
  },
  { statuses: [401], ...signedOut },
  { statuses: [400], subject: /\binvalid_grant\b|could not find default credentials/i, ...signedOut },
  { statuses: [], subject: /authentication (required|failed|expired)|please sign in/i, ...signedOut },
  {
    statuses: [400, 403, 404],
    subject:
      /unknown model|not recognized as a known model|model.{0,200}( was| is|`) not found|model.{0,80} is no longer available/i,
    kind: 'unknown-model',
    what: 'agy does not know this model, or the account cannot use it',
    fix: 'Pick one that `opencode-agy models` lists.',
  },
  {
    statuses: [400, 403],
    subject: /version of Antigravity is (no longer supported|out of date)/i,
    kind: 'outdated',
    what: 'Google no longer serves this version of agy',
    fix: 'Run `agy update`.',
  },
  { statuses: [400], subject: /eligibility check failed|account ineligible|not eligible for/i, ...notAdmitted },
  { statuses: [402, 403], ...notAdmitted },
  { statuses: [502, 503, 504, 529], ...noRoom },
  { statuses: [500], kind: 'failed', what: 'Google had an internal error', fix: tryAnotherModel },
  {
    statuses: [],
    subject: /print timeout|DEADLINE_EXCEEDED/,
    kind: 'timeout',
    what: 'agy ran out of time',
    fix: 'Ask it to go on.',
    isTransient: true,
  },
  {
    statuses: [404],
    subject: /session not found|failed to read session|trajectory not found/i,
    kind: 'conversation-lost',
    what: 'agy has lost this conversation',
    fix: 'Send another message, and a new one will be seeded from the chat.',
  },
  {
    statuses: [],
    subject: /exited unexpectedly/i,
    kind: 'crash',
    what: 'agy stopped unexpectedly',
    fix: 'Ask it to go on.',
    isTransient: true,
  },
];
