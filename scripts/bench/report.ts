import { setTimeout as sleep } from 'node:timers/promises';

export type Samples = Record<string, number[]>;

export function quantile(samples: number[], fraction: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * fraction) - 1] ?? Number.NaN;
}

export const print = (line: string): unknown => process.stdout.write(`${line}\n`);

const figure = (value: number): string => value.toFixed(Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0);

/** Prints one Markdown table with a column for each contender: the median, and the p95 where there are enough runs. */
export function compare(title: string, rows: Record<string, Samples>): void {
  const names = [...new Set(Object.values(rows).flatMap(Object.keys))];
  const cell = (values?: number[]): string => {
    if (!values) return '–';
    if (values.length === 1 && Number.isInteger(values[0])) return String(values[0]);
    return figure(quantile(values, 0.5)) + (values.length >= 20 ? ` (${figure(quantile(values, 0.95))})` : '');
  };
  print(`\n| ${title} | ${names.join(' | ')} |\n|---|${'--:|'.repeat(names.length)}`);
  for (const [row, samples] of Object.entries(rows))
    print(`| ${row} | ${names.map((name) => cell(samples[name])).join(' | ')} |`);
}

/** Prints one Markdown table. Ratios are medians over the first contender's. */
export function report(title: string, samples: Samples, unit = 'ms'): void {
  const base = quantile(Object.values(samples)[0] ?? [], 0.5);
  print(`\n| ${title} (${unit}) | median | p95 | ratio | runs |\n|---|--:|--:|--:|--:|`);
  for (const [name, values] of Object.entries(samples)) {
    const median = quantile(values, 0.5);
    print(
      `| ${name} | ${figure(median)} | ${figure(quantile(values, 0.95))} | ${(median / base).toFixed(2)} | ${values.length} |`,
    );
  }
}

/** Takes each measurement once in every round, so that a slow moment of the machine falls on all alike. */
export async function interleave(
  rounds: number,
  measures: Record<string, () => Promise<number | number[]>>,
): Promise<Samples> {
  const samples: Samples = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  // The first round warms up, and is not counted.
  for (let round = -1; round < rounds; round++) {
    for (const [name, measure] of Object.entries(measures)) {
      const values = [await measure()].flat();
      // What a contender does after its turn, such as ending a process, must not be timed as the next one's.
      await sleep(Math.min(100, 5 + Math.max(...values)));
      if (round >= 0) samples[name]?.push(...values);
    }
  }
  return samples;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
