import { type Stats, type Summary, summarise } from '@opencode-agy/engine';
import parseDuration from 'parse-duration';
import prettyMs from 'pretty-ms';
import { openEngine } from '../config/user-config.ts';
import { badInput } from '../errors/errors.ts';
import { count, marks, paint, print, printJson, table } from '../terminal/output.ts';

interface StatsFlags {
  model?: string;
  account?: string;
  since?: string;
  json?: boolean;
}

export async function stats({ model, account, since, json }: StatsFlags): Promise<void> {
  // The account is not looked up in the config, because the log also holds removed ones.
  const filter = { model: model?.replace(/^agy\//, ''), account, since: since ? startOf(since) : undefined };
  const found = await summarise((await openEngine()).config.stateDir, filter);
  if (json) return printJson(found);
  if (found.total.requests === 0) return print(model || account || since ? 'No requests match.' : 'No requests yet.');
  const sections = [
    totals(found.total),
    breakdown('model', found.byModel),
    breakdown('account', found.byAccount),
    heatMap(found.heatMap),
    latest(found.latest),
  ];
  print(sections.map((lines) => lines.join('\n')).join('\n\n'));
}

function startOf(period: string): number {
  const length = /^\d+(\.\d+)? ?[a-z]+$/i.test(period) && parseDuration(period);
  // With a time and no zone, a date is read as local.
  const start = length ? Date.now() - length : /^\d{4}-\d\d-\d\d$/.test(period) && Date.parse(`${period}T00:00`);
  if (start) return start;
  throw badInput(`--since must be a period such as 24h or 7d, or a date such as 2027-01-31, got "${period}".`);
}

function totals(total: Summary): string[] {
  const { requests, cancelled, errors, errorKinds, tokens, cacheShare, latencyMs, firstTextMs } = total;
  const kinds = Object.entries(errorKinds).map(([kind, amount]) => `${amount} ${kind}`);
  const spread = (times: Summary['latencyMs']): string => `${time(times?.median)} median, ${time(times?.p95)} p95`;
  const input = `${short(tokens.input + tokens.cacheRead)} in (${percent(cacheShare)} from the cache)`;
  return Object.entries({
    Requests: `${requests}, with ${count(errors, 'error')}${errors ? ` (${kinds.join(', ')})` : ''} and ${cancelled} stopped`,
    Tokens: `${input}, ${short(tokens.output)} out (${short(tokens.thinking)} thinking)`,
    Latency: spread(latencyMs),
    'First text': spread(firstTextMs),
  }).map(([label, value]) => paint('bold', label.padEnd(12)) + value);
}

function breakdown(title: string, groups: Stats['byModel']): string[] {
  const rows = groups.map(({ name, requests, errors, tokens, cacheShare, latencyMs, firstTextMs }) => [
    paint('cyan', name),
    String(requests),
    String(errors),
    short(tokens.input + tokens.cacheRead),
    short(tokens.output),
    percent(cacheShare),
    time(latencyMs?.median),
    time(firstTextMs?.median),
  ]);
  return table([title, 'reqs', 'errors', 'in', 'out', 'cache', 'latency', '1st text'], rows, 1);
}

function heatMap(weekdays: number[][]): string[] {
  const most = Math.max(...weekdays.flat());
  const cell = (requests: number): string =>
    requests === 0 ? paint('dim', '··') : paint('green', '░▒▓█'.charAt(Math.ceil((4 * requests) / most) - 1).repeat(2));
  const hours = Array.from({ length: 8 }, (_, index) => String(index * 3).padEnd(6)).join('');
  return [
    `${paint('bold', 'Requests by hour')} ${paint('dim', `(local time; the busiest had ${most})`)}`,
    paint('dim', `     ${hours.trimEnd()}`),
    ...['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'].map(
      (day, row) => `${day}  ${weekdays[row]?.map(cell).join('')}`,
    ),
  ];
}

function latest(records: Stats['latest']): string[] {
  const outcomes = { done: marks.ok, cancelled: marks.skip, failed: marks.fail };
  const rows = records
    .slice(0, 10)
    .map(({ at, account, model, route, outcome }) => [
      `${outcomes[outcome]} ${prettyMs(Math.max(1000, Date.now() - at), { compact: true })} ago`,
      account,
      model,
      route,
    ]);
  return table(['latest', 'account', 'model', 'why there'], rows);
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const short = (amount: number): string => compact.format(amount);
const percent = (share: number): string => `${Math.round(share * 100)}%`;
const time = (ms: number | undefined): string => (ms === undefined ? '-' : prettyMs(ms, { unitCount: 2 }));
