import { accountFlags } from '../accounts/account-home.ts';
import type { EngineConfig } from '../config/config.ts';
import { launchFlags } from '../config/launch-flags.ts';
import { isAtLeast } from '../process/installation.ts';
import type { ConversationSpec, Setup } from '../transport/transport.ts';

/** The flags that fix what a process can do. `spec.model` is a full id, so `--effort` could only conflict with it. */
export function buildArgs(spec: ConversationSpec, config: EngineConfig, version: string): string[] {
  const flags = {
    model: spec.model,
    project: spec.project,
    mode: spec.mode === 'plan' && 'plan',
    // Newer versions start in `auto`, which runs commands that nobody has allowed.
    settings: isAtLeast(version, '1.5.2') && '{"agentMode":""}',
    'dangerously-skip-permissions': skipsPermissions(spec),
    'disable-slash-commands': !readsSlashCommands(spec),
    'json-schema': enforcesSchema(spec) && JSON.stringify(spec.jsonSchema),
    // Older versions give up on a turn after five minutes.
    'print-timeout': !isAtLeast(version, '1.2.6') && '720h',
  };
  return [
    ...accountFlags(spec.account),
    ...['--input-format', 'stream-json', '--output-format', 'stream-json'],
    // The working directory alone is not always a workspace, and only in a workspace are reads free.
    ...['--add-dir', spec.directory],
    ...launchFlags({ ...config, sandbox: spec.sandbox || config.sandbox }),
    ...Object.entries(flags).flatMap(([name, value]) => {
      if (!value) return [];
      return value === true ? `--${name}` : [`--${name}`, value];
    }),
  ];
}

export const skipsPermissions = ({ skipPermissions, mode, command }: Setup): boolean =>
  skipPermissions === true && mode !== 'plan' && !command;

/** `--mode plan` does nothing while slash commands are off. */
export const readsSlashCommands = ({ command, mode }: Setup): boolean => command === true || mode === 'plan';

/** agy refuses a schema whose root is not an object. */
export const enforcesSchema = ({ jsonSchema }: Setup): boolean =>
  jsonSchema !== undefined && 'type' in jsonSchema && jsonSchema.type === 'object';
