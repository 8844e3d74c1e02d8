import { timestamp } from '../core/transcript.ts';
import { writeCommandResult } from '../headless/events.ts';
import { requireSignIn } from '../headless/start.ts';
import { currentAuth } from '../runtime/account.ts';
import { scenario } from '../runtime/control.ts';
import { finish, refuse } from '../runtime/exit.ts';
import { pause } from '../runtime/timing.ts';

const HOUR_MS = 3_600_000;
const ARGON = 'gemini-argon-wtu-weekly';

export async function printUsage(): Promise<never> {
  await requireSignIn();
  if (currentAuth() === 'api-key') return refuse('error: /usage is not available with an API key', 2);
  await pause('usage');

  const groups = [
    group('Gemini Models', 'Gemini Flash, Gemini Pro', 'gemini'),
    group('Claude and GPT models', 'Claude Opus, Claude Sonnet, GPT-OSS', '3p'),
  ];
  if (scenario.quota?.[ARGON] !== undefined) {
    const buckets = [bucket(ARGON, 'Gemini 4 Argon Weekly Limit', 'weekly')];
    groups.push({ name: 'Gemini 4 Argon', description: 'For paid Pro plans, Argon quota is separate.', buckets });
  }
  const rows = groups.flatMap(({ name, buckets }) =>
    buckets.map((row) => `${name}\t${row.name}\t${Math.round(row.remaining_fraction * 100)}%\t${row.reset_time}\n`),
  );
  const description = 'Within each group, models share a weekly limit and a 5-hour limit.';
  writeCommandResult('usage', { description, groups }, rows.join(''));
  return finish(0, 'done');
}

function group(name: string, members: string, prefix: string) {
  const buckets = [
    bucket(`${prefix}-weekly`, 'Weekly Limit Remaining', 'weekly'),
    bucket(`${prefix}-5h`, 'Five Hour Limit Remaining', '5h'),
  ];
  return { name, description: `Models within this group: ${members}`, buckets };
}

function bucket(id: string, name: string, window: 'weekly' | '5h') {
  const entry = scenario.quota?.[id] ?? 1;
  // A window that does not apply to the plan looks untouched.
  const disabled = typeof entry === 'object' && 'disabled' in entry;
  const given = disabled ? 1 : entry;
  const remaining = typeof given === 'number' ? given : given.remaining;
  // An untouched window starts now; a used one is taken to be half over.
  const hours = (window === 'weekly' ? 168 : 5) / (remaining < 1 ? 2 : 1);
  const resetTime = typeof given === 'number' ? timestamp(new Date(Date.now() + hours * HOUR_MS)) : given.resetTime;
  const description =
    remaining < 1 ? `You have ${remaining ? 'used some of' : 'hit'} your ${window} limit.` : undefined;
  return {
    id,
    name,
    description,
    window,
    remaining_fraction: remaining,
    reset_time: resetTime,
    disabled: disabled || undefined,
  };
}
