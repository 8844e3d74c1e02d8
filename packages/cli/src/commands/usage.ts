import { describeQuota, fetchQuota, readQuota, resolveAccount, runsOutAt } from '@opencode-agy/engine';
import { openEngine } from '../config/user-config.ts';
import { paint, print, printJson } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

interface UsageFlags {
  account: string;
  cached?: boolean;
  json?: boolean;
}

export async function usage({ account: name, cached, json }: UsageFlags): Promise<void> {
  const engine = await openEngine();
  const account = resolveAccount(engine.config, name);
  const reading = cached
    ? readQuota(engine.config.stateDir, name)
    : await withSpinner('Asking agy for its quota', () => fetchQuota(engine, account));
  if (!reading) throw new Error(`The quota of "${name}" has not been read yet. Run this without --cached.`);
  if (!json) return print(...describeQuota(reading, Date.now()).map(colour));
  const windows = reading.windows.map((window) => ({ ...window, runsOutAt: runsOutAt(window, reading.at) }));
  printJson({ account: name, at: reading.at, windows });
}

function colour(line: string, index: number, lines: string[]): string {
  if (index === lines.length - 1) return paint('dim', line);
  if (!line.startsWith(' ')) return paint('bold', line);
  return line.replace(/█+/, (bar) => paint(bar.length > 3 ? 'green' : bar.length > 1 ? 'yellow' : 'red', bar));
}
