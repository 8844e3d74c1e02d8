import { flagNames } from '../runtime/flags.ts';
import { since } from '../runtime/version.ts';

/** The names of agy's help, without its descriptions. */
export function helpText(subcommand?: string): string {
  const isAcp = subcommand === 'acp';
  const rows = flagNames(isAcp ? 'acp' : undefined).map((name) => `  ${name.length > 1 ? '--' : '-'}${name}`);
  if (isAcp) return ['Usage: agy acp [flags]', ...rows].join('\n');
  const subcommands = [...(since('1.5.0') ? ['acp'] : []), 'help', 'models'].map((name) => `  ${name}`);
  return ['Usage of agy:', ...rows, '', 'Available subcommands:', ...subcommands].join('\n');
}
