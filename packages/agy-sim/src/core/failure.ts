import { currentAuth } from '../runtime/account.ts';

export interface Failure {
  /** As the user is shown it. */
  text: string;
  /** As the service put it. */
  short: string;
  status?: string;
  code?: number;
}

/** With an API key, agy wraps the service's error in words of its own. */
export function describeFailure(text: string): Failure {
  const short =
    /quota reached/.test(text) && !/\(code \d+\)|Status: /.test(text) ? `RESOURCE_EXHAUSTED (code 429): ${text}` : text;
  const [whole, status, code, message] = /\b([A-Z_]{4,}) \(code (\d+)\): (.*)/s.exec(short) ?? [];
  if (!whole) return { text, short };

  const wrapped = `agent executor error: generating and executing: Error ${code}, Message: ${message}, Status: ${status}, Details: []`;
  return {
    text: currentAuth() === 'api-key' ? wrapped : text,
    short: short.endsWith(`(${whole}`) ? whole.slice(0, -1) : whole,
    status,
    code: Number(code),
  };
}
