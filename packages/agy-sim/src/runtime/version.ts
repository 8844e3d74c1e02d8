import { scenario } from './control.ts';

export function version(): string {
  return scenario.version ?? '1.5.18';
}

/** Whether the simulated agy is this release or a later one. */
export function since(release: string): boolean {
  const ours = version().split('.');
  for (const [place, part] of release.split('.').entries()) {
    const difference = Number.parseInt(ours[place] ?? '0', 10) - Number(part);
    if (difference) return difference > 0;
  }
  return true;
}
