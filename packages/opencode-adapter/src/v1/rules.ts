import type { Config } from '@opencode-ai/plugin';
import { type Effect, type Need, permissionTool, unknownKind } from '../host.ts';
import { matches } from '../rules/wildcard.ts';
import { yoloPermission } from '../tools/plugin-tool.ts';

export interface Rule {
  permission: string;
  pattern: string;
  action: Effect;
}

/** The host cannot be made to prompt for what its rules allow, so such a need is asked under a name that starts with this. */
export const confirmKind = 'agy_confirm';

/** OpenCode 1 cannot be asked what its rules say without a prompt, so this reads them as it does: the last match wins. */
export function judgeByRules(rules: Rule[], { permission, patterns }: Need): Effect {
  const relevant = rules.filter((rule) => matches(rule.permission, permission));
  const effects = patterns.map((value) => relevant.findLast((rule) => matches(rule.pattern, value))?.action ?? 'ask');
  if (effects.includes('deny')) return 'deny';
  return effects.length > 0 && effects.every((effect) => effect === 'allow') ? 'allow' : 'ask';
}

/** Adds our permissions to the user's. The last rule that matches wins, and an agent's rules follow the global ones. */
export function addPermissions(config: Config): void {
  // The host allows what no rule mentions.
  Object.assign(config, { permission: { [`${unknownKind}*`]: 'ask', ...withOurs(config.permission) } });
  for (const agent of Object.values(config.agent ?? {})) {
    if (agent?.permission) Object.assign(agent, { permission: withOurs(agent.permission) });
  }
}

function withOurs(given: object | string = {}): object {
  const rules = Object.entries(typeof given === 'string' ? { '*': given } : given);
  // To allow everything is to allow MCP tools, as for other models, but not the tools whose effect we cannot judge.
  const afterAllowAll = [
    [`${unknownKind} ?*`, 'ask'],
    [`${unknownKind} mcp_?*`, 'allow'],
  ];
  return {
    ...Object.fromEntries(
      rules.flatMap((rule) => (rule[0] === '*' && rule[1] === 'allow' ? [rule, ...afterAllowAll] : [rule])),
    ),
    [`${confirmKind} *`]: 'ask',
    [yoloPermission]: 'ask',
    [permissionTool]: 'allow',
  };
}
