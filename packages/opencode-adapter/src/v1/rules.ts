import type { Effect, Need } from '../host.ts';
import { matches } from '../rules/wildcard.ts';

export interface Rule {
  permission: string;
  pattern: string;
  action: Effect;
}

/** OpenCode 1 cannot be asked what its rules say without a prompt, so this reads them as it does: the last match wins. */
export function judgeByRules(rules: Rule[], { permission, patterns }: Need): Effect {
  const effects = patterns.map(
    (value) =>
      rules.findLast((rule) => matches(rule.permission, permission) && matches(rule.pattern, value))?.action ?? 'ask',
  );
  if (effects.includes('deny')) return 'deny';
  return effects.length > 0 && effects.every((effect) => effect === 'allow') ? 'allow' : 'ask';
}
