import { costLegend, day, describeSummary, type Engine, shortCost, summarise } from '@opencode-agy/engine';

/** Today and the last 30 days, over all accounts. */
export async function statsLines(engine: Engine): Promise<string[]> {
  const periods = { Today: new Date().setHours(0, 0, 0, 0), 'Last 30 days': Date.now() - 30 * day };
  const lines: string[] = [];
  let hasCost = false;
  for (const [title, since] of Object.entries(periods)) {
    const { total, byModel } = await summarise(engine, { since });
    const facts = describeSummary(total).map(([label, value]) => label.padEnd(12) + value);
    const models = byModel.map(
      ({ name, requests, cost }) => `${requests} on ${name}${cost ? `, ${shortCost(cost)}` : ''}`,
    );
    lines.push(title, ...(total.requests > 0 ? [...facts, ...models] : ['No requests']).map((line) => `  ${line}`), '');
    hasCost ||= total.cost !== undefined;
  }
  return hasCost ? [...lines, costLegend] : lines.slice(0, -1);
}
