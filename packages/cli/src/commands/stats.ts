import {
  costLegend,
  describeSummary,
  localDay,
  type Stats,
  shortCost,
  shortCount,
  summarise,
  unrouted,
} from '@opencode-agy/engine';
import parseDuration from 'parse-duration';
import prettyMs from 'pretty-ms';
import { openEngine } from '../config/user-config.ts';
import { badInput } from '../errors/errors.ts';
import { fittingTable, marks, paint, print, printJson, wrap } from '../terminal/output.ts';

interface StatsFlags {
  model?: string;
  account?: string;
  since?: string;
  all?: boolean;
  json?: boolean;
}

export async function stats({ model, account, since, all, json }: StatsFlags): Promise<void> {
  // The account is not looked up in the config, because the log also holds removed ones.
  const filter = { model: model?.replace(/^agy\//, ''), account, all, since: since ? startOf(since) : undefined };
  const engine = await openEngine();
  const found = await summarise(engine, filter);
  if (json) return printJson(found);
  if (found.byModel.length === 0) return print(model || account || since ? 'No requests match.' : 'No requests yet.');
  const hasCost = found.total.cost !== undefined;
  const hasRoutes = Object.keys(engine.config.routes).length > 0;
  const sections = [
    describeSummary(found.total).map(([label, value]) => paint('bold', label.padEnd(12)) + wrap(value, 12)),
    ...(found.bySource ? [breakdown('source', found.bySource, hasCost)] : []),
    breakdown('model', found.byModel, hasCost),
    breakdown('account', found.byAccount, hasCost),
    ...(found.total.requests > 0 ? [heatMap(found.heatMap), latest(found.latest, { hasCost, hasRoutes })] : []),
    ...(hasCost ? [[paint('dim', wrap(costLegend))]] : []),
  ];
  print(sections.map((lines) => lines.join('\n')).join('\n\n'));
}

function startOf(period: string): number {
  const length = /^\d+(\.\d+)? ?[a-z]+$/i.test(period) && parseDuration(period);
  if (length) return Date.now() - length;
  // With a time and no zone, a date is read as local.
  const midnight = Date.parse(`${period}T00:00`);
  // February 31 parses, as a day in March.
  if (localDay(midnight) === period) return midnight;
  throw badInput(`--since must be a period such as 24h or 7d, or a date such as 2027-01-31, got "${period}".`);
}

function breakdown(title: string, groups: Stats['byModel'], hasCost: boolean): string[] {
  const rows = groups.map(({ name, requests, errors, tokens, cost, cacheShare, latencyMs, firstTextMs }) => [
    paint('cyan', name),
    ...(hasCost ? [cost ? shortCost(cost) : '-'] : []),
    String(requests),
    String(errors),
    shortCount(tokens.input + tokens.cacheRead),
    shortCount(tokens.output),
    `${Math.round(cacheShare * 100)}%`,
    time(latencyMs?.median),
    time(firstTextMs?.median),
  ]);
  const header = [title, ...(hasCost ? ['cost'] : []), 'reqs', 'errors', 'in', 'out', 'cache', 'latency', '1st text'];
  return fittingTable(header, rows, 1);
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

function latest(records: Stats['latest'], { hasCost, hasRoutes }: { hasCost: boolean; hasRoutes: boolean }): string[] {
  const shown = records.slice(0, 10);
  const isRouted = hasRoutes || shown.some(({ route }) => route !== unrouted);
  const rows = shown.map(({ at, account, model, route, outcome, errorKind = 'failed', cost }) => [
    `${prettyMs(Math.max(1000, Date.now() - at), { compact: true })} ago`,
    { done: `${marks.ok} done`, cancelled: `${marks.skip} stopped`, failed: `${marks.fail} ${errorKind}` }[outcome],
    account,
    model,
    ...(hasCost ? [cost ? shortCost(cost) : '-'] : []),
    ...(isRouted ? [hasRoutes || route !== unrouted ? route : ''] : []),
  ]);
  const optional = [...(hasCost ? ['cost'] : []), ...(isRouted ? ['why there'] : [])];
  return fittingTable(['latest', 'outcome', 'account', 'model', ...optional], rows);
}

const time = (ms: number | undefined): string => (ms === undefined ? '-' : prettyMs(ms, { unitCount: 2 }));
