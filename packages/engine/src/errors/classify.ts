import parseDuration from 'parse-duration';
import prettyMs from 'pretty-ms';
import { oneLine } from '../text/plain-text.ts';
import { AgyError, type AgyErrorKind } from './agy-error.ts';

interface Rule {
  kind: AgyErrorKind;
  pattern: RegExp;
  what: string;
  fix: string;
}

// First match wins. Quota errors echo "invalid model selection", and a network fault can read as a lost login.
const rules: Rule[] = [
  {
    kind: 'suspended',
    pattern: /disabled in this account|violation of terms of service/i,
    what: 'Google has suspended this account for Antigravity',
    fix: 'Appeal with Google, or use an API-key account (`opencode-agy accounts add`).',
  },
  {
    kind: 'quota',
    pattern: /quota reached|credits balance is too low|RESOURCE_EXHAUSTED.{0,400}Resets in/is,
    what: "agy's quota is spent",
    fix: 'Pick a model of another group or wait; `opencode-agy usage` shows what is left.',
  },
  {
    kind: 'region',
    pattern: /location is not supported|not currently available in your location/i,
    what: 'Google does not offer this model in your region',
    fix: "Check the account's country and any proxy that agy goes through.",
  },
  {
    kind: 'rate-limit',
    pattern: /RESOURCE_EXHAUSTED|(code|error) 429\b/i,
    what: 'Google is throttling this account',
    fix: 'Wait a few minutes before the next message.',
  },
  {
    kind: 'capacity',
    pattern: /\bUNAVAILABLE\b|(code|[Ee]rror) 503\b|[Nn]o capacity|high traffic/,
    what: 'Google has no room for this model right now',
    fix: 'Pick another model, or ask agy to go on in a few minutes.',
  },
  {
    kind: 'network',
    pattern:
      /network (issue|error|is unreachable)|i\/o timeout|dial tcp|no such host|connection (refused|reset)|TLS handshake|": EOF|stream was interrupted/i,
    what: 'agy could not reach Google',
    fix: 'Check the connection and any proxy, then ask agy to go on.',
  },
  {
    kind: 'signed-out',
    pattern:
      /UNAUTHENTICATED|authentication (required|failed|expired)|please sign in|verify your account|API.key (is )?not (set|valid)/i,
    what: 'agy is not signed in',
    fix: 'Run `agy` in a terminal and sign in, or check the API key; `opencode-agy doctor` tests both.',
  },
  {
    kind: 'unknown-model',
    pattern: /unknown model|not recognized as a known model/i,
    what: 'agy does not know this model',
    fix: 'Pick one that `opencode-agy models` lists.',
  },
  {
    kind: 'timeout',
    pattern: /print timeout|DEADLINE_EXCEEDED/i,
    what: 'agy ran out of time',
    fix: 'Ask it to go on.',
  },
  {
    kind: 'conversation-lost',
    pattern: /session not found|failed to read session|trajectory not found/i,
    what: 'agy has lost this conversation',
    fix: 'Send another message, and a new one will be seeded from the chat.',
  },
  {
    kind: 'crash',
    pattern: /exited unexpectedly/i,
    what: 'agy stopped unexpectedly',
    fix: 'Ask it to go on.',
  },
];

const unknown = { kind: 'failed', what: 'agy failed', fix: 'If it happens again, run `opencode-agy doctor`.' } as const;
const transientKinds: AgyErrorKind[] = ['network', 'capacity', 'crash', 'timeout'];

/**
 * Turns agy's own account of a failure into a typed error. Pass error fields, notices and stderr only: the model's
 * words and a tool's output can mention anything.
 */
export function classify(explanation: string, log?: string, fallback: Omit<Rule, 'pattern'> = unknown): AgyError {
  const { kind, what, fix } = ruleFor(explanation) ?? fallback;
  const wait = parseDuration(/Resets in ([\d.dhms]+)/.exec(explanation)?.[1] ?? '');
  const said = oneLine(withoutSignInLinks(explanation), 600);
  return new AgyError({
    kind,
    what: `${what}${wait ? `; it resets in ${prettyMs(wait, { unitCount: 2 })}` : ''}`,
    fix,
    detail: [said && `agy said: ${said}`, log && `(log: ${log})`].filter(Boolean).join(' '),
    resetsAt: wait ? Date.now() + wait : undefined,
    isTransient: transientKinds.includes(kind),
    needsRestart: ['crash', 'timeout', 'signed-out'].includes(kind),
  });
}

export const isKnownFailure = (text: string): boolean => ruleFor(text) !== undefined;

/** A sign-in link carries one-time secrets in its query. */
export const withoutSignInLinks = (text: string): string =>
  text.replace(/https?:\/\/[^\s?]{1,500}\?\S+/g, '<link removed>');

const ruleFor = (text: string): Rule | undefined => rules.find((rule) => rule.pattern.test(text));
