import prettyMs from 'pretty-ms';
import type { Finding } from '../terminal/findings.ts';

const reportIt = 'Please report this, with the file that --trace saves.';

export const passed = (name: string, detail: string, ms?: number): Finding => ({
  name,
  status: 'ok',
  detail: ms === undefined ? detail : `${detail} (${prettyMs(ms)})`,
});

/** We rely on it, and it is not so. */
export const broken = (name: string, detail: string): Finding => ({ name, status: 'fail', detail, fix: reportIt });

/** agy is usable, with a guard less. */
export const weakened = (name: string, detail: string, effect: string): Finding => ({
  name,
  status: 'warn',
  detail,
  fix: `${effect} ${reportIt}`,
});

/** The model did not do what the check needs. */
export const unknown = (name: string, why: string): Finding => ({ name, status: 'skip', detail: `not known: ${why}` });
