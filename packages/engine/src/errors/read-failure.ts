import parseDuration from 'parse-duration';

/** What an error text states, as opposed to what it merely mentions. */
interface Failure {
  httpStatus?: number;
  model?: string;
  /** How long until a quota lifts. */
  waitMs?: number;
}

const httpStatusForms = [
  // With a sign-in: `UNAVAILABLE (code 503): …`
  /\b[A-Za-z_]+ \(code ([45]\d\d)\)/,
  // With a key or Cloud credentials: `Error 503, Message: …, Status: UNAVAILABLE, Details: […]`
  /\bError ([45]\d\d), Message: /,
  // An `AGY_ERROR:` line, or Google's own JSON
  /"(?:error_)?code\\?": ?([45]\d\d)\b/,
  /\bHTTP ([45]\d\d)(?:\)| [A-Z])/,
];

const statusCodes: Record<string, number> = {
  INVALID_ARGUMENT: 400,
  FAILED_PRECONDITION: 400,
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  RESOURCE_EXHAUSTED: 429,
  UNAVAILABLE: 503,
};
const statusName = new RegExp(`\\b(${Object.keys(statusCodes).join('|')})\\b`);

export function readFailure(text: string): Failure {
  // The earliest is the error's own. A later one is quoted in its message.
  const [stated] = httpStatusForms
    .map((form) => form.exec(text))
    .filter((match) => match !== null)
    .sort((a, b) => a.index - b.index);
  return {
    httpStatus: stated ? Number(stated[1]) : statusCodes[statusName.exec(text)?.[1] ?? ''],
    model: /(?:\bmodel"?: ?"?|for model |\bmodels\/)([a-z]+-[\w.-]*\w)/.exec(text)?.[1],
    waitMs: readWait(text),
  };
}

function readWait(text: string): number | undefined {
  const reset = /(?:resets in|will reset after) ~?([\d.dhms]+)/i.exec(text)?.[1];
  if (reset) return parseDuration(reset) ?? undefined;
  // The Gemini API advises a wait of seconds even when the quota is the day's, or zero.
  if (/per.?day|limit: 0\b/i.test(text)) return undefined;
  const retry = /(?:retry in |retryDelay"?: ?"?)([\d.hms]+)/i.exec(text)?.[1];
  return parseDuration(retry ?? (/per.?minute/i.test(text) ? '1m' : '')) ?? undefined;
}
