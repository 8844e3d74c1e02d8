import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import * as z from 'zod/mini';
import type { AgyOptions } from './types.ts';

// Each rule's message completes the sentence "<key> must be …".
// A config's "{env:N}" arrives as text, whatever it stands for.
const fromText = <T>(pattern: RegExp, schema: z.ZodMiniType<T>): z.ZodMiniType<T> =>
  z.pipe(
    z.transform((value) => (typeof value === 'string' && pattern.test(value) ? JSON.parse(value) : value)),
    schema,
  );
const flag = fromText(/^(true|false)$/, z.boolean('true or false'));
export const text = z.string('text').check(z.minLength(1, 'text that is not empty'));
const oneOf = <const T extends string>(...values: T[]): z.ZodMiniEnum<{ [K in T]: K }> =>
  z.enum(values, `one of ${values.map((value) => `"${value}"`).join(', ')}`);
const whole = (least: number, most = Number.MAX_SAFE_INTEGER): z.ZodMiniType<number> => {
  const rule = `a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ' up'}`;
  const isInRange = (value: number): boolean => Number.isInteger(value) && value >= least && value <= most;
  return fromText(/^(0|[1-9]\d*)$/, z.number(rule).check(z.refine(isInRange, rule)));
};
// A timer fires at once when it is set past 2^31 ms.
const milliseconds = (least: number): z.ZodMiniType<number> => whole(least, 2 ** 31 - 1);
const dollars = fromText(
  /^(0|[1-9]\d*)(\.\d+)?$/,
  z.number('a number of dollars').check(z.gte(0, 'a number of dollars from 0 up')),
);
const withHome = z.pipe(
  text,
  z.transform((path) => path.replace(/^~(?=$|[\\/])/, homedir)),
);
const folder = withHome.check(z.refine(isAbsolute, 'an absolute path'));
export const fields = <Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? Object.keys(shape).join() : 'an object'),
  });
const named = <T extends z.core.SomeType>(value: T): z.ZodMiniRecord<z.ZodMiniString<string>, T> =>
  z.record(z.string(), value, 'an object');

const listOf = <T extends z.core.SomeType>(item: T): z.ZodMiniArray<T> => z.array(item, 'a list');

const tools = oneOf('agy', 'both', 'opencode');
// It stands alone on agy's command line, where a leading hyphen would make it a flag.
const agentName = text.check(z.regex(/^[\p{L}\d_][\p{L}\d_.: -]*$/u, "the name of one of agy's agents"));
// Node refuses to start a process with a NUL, in an error that quotes the value.
const variables = z.record(
  z.string().check(z.regex(/^[^=\0]+$/)),
  z.string('text').check(z.regex(/^[^\0]*$/, 'text without a NUL')),
  'an object of variable names and their values',
);

// wsl.exe takes the name as it stands, and cannot read one in quotes.
const wsl = fields({ distro: text.check(z.regex(/^\w[\w.-]*$/, 'a name that `wsl --list` shows')) });

const lane = fields({
  concurrency: z.optional(whole(0)),
  minIntervalMs: z.optional(milliseconds(0)),
  jitterMs: z.optional(milliseconds(0)),
  windowMs: z.optional(milliseconds(0)),
  maxPerWindow: z.optional(whole(0)),
  dailyCap: z.optional(whole(0)),
  maxQueue: z.optional(whole(0)),
  queueTimeoutMs: z.optional(milliseconds(0)),
});

const account = fields({
  auth: oneOf('login', 'api-key', 'enterprise', 'business'),
  apiKeyEnv: z.optional(
    text.check(z.regex(/^(?!AIza)[A-Za-z_]\w*$/, 'the name of an environment variable, not the key')),
  ),
  baseUrl: z.optional(text.check(z.regex(/^https?:\/\/\S+$/, 'an http or https URL'))),
  project: z.optional(text),
  location: z.optional(text),
  tools: z.optional(tools),
  automation: z.optional(flag),
  dailyBudgetUsd: z.optional(dollars),
});

const model = fields({
  name: z.optional(text),
  limit: z.optional(fields({ context: z.optional(whole(0)), output: z.optional(whole(0)) })),
  cost: z.optional(
    fields({ input: dollars, output: dollars, cache_read: z.optional(dollars), cache_write: z.optional(dollars) }),
  ),
  variants: z.optional(named(fields({ agyModelId: text }))),
});

export const optionsSchema = fields({
  binary: z.optional(withHome),
  wsl: z.optional(wsl),
  transport: z.optional(oneOf('auto', 'acp', 'headless')),
  workdirMode: z.optional(oneOf('session', 'scratch')),
  scratchRoot: z.optional(folder),
  directory: z.optional(withHome),
  stateDir: z.optional(folder),
  permissions: z.optional(oneOf('opencode', 'deny', 'allow')),
  toolCards: z.optional(oneOf('changes', 'all', 'none')),
  tools: z.optional(tools),
  sandbox: z.optional(flag),
  agent: z.optional(agentName),
  addDirs: z.optional(listOf(folder)),
  env: z.optional(variables),
  imageInput: z.optional(flag),
  timeoutMs: z.optional(milliseconds(1)),
  idleTimeoutMs: z.optional(milliseconds(1)),
  keepWarmMs: z.optional(milliseconds(0)),
  terminationGraceMs: z.optional(milliseconds(1)),
  toolWaitMs: z.optional(milliseconds(1)),
  prewarm: z.optional(flag),
  limits: z.optional(fields({ interactive: z.optional(lane), automated: z.optional(lane) })),
  automation: z.optional(flag),
  accounts: z.optional(named(account)),
  routes: z.optional(named(text)),
  fallback: z.optional(z.union([text, listOf(text)], 'a model, or a list of models')),
  models: z.optional(named(model)),
} satisfies { [Key in keyof Required<AgyOptions>]: z.ZodMiniType<AgyOptions[Key]> });
