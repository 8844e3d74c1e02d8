// Vitest does not run on Windows here, so each check is a function that asserts, in a process of its own.
import { commandChecks } from './command.ts';
import { hookChecks } from './hook.ts';
import { providerChecks } from './provider.ts';
import { ruleChecks } from './rules.ts';
import { stateChecks } from './state.ts';

export const checks: Record<string, () => unknown> = {
  ...providerChecks,
  ...commandChecks,
  ...hookChecks,
  ...ruleChecks,
  ...stateChecks,
};
