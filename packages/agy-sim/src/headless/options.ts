import { flags, jsonOrFile } from '../runtime/launch.ts';
import { since } from '../runtime/version.ts';
import type { Json } from '../script/steps.ts';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

export function readsStream(): boolean {
  return flags.get('input-format') === 'stream-json';
}

export function outputSchema(): Json | undefined {
  const given = flags.get('json-schema');
  return given === undefined ? undefined : jsonOrFile<Json>(given);
}

export function printTimeout(): string {
  return flags.get('print-timeout') ?? (since('1.2.6') ? '0s' : '5m');
}

/** Zero for no limit; NaN for what is not a Go duration. */
export function printTimeoutMs(): number {
  if (!/^(0|([\d.]+(ms|s|m|h))+)$/.test(printTimeout())) return Number.NaN;
  const parts = [...printTimeout().matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
}
