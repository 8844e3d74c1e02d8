import { existsSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { defaultAccount, type EngineConfig, orUndefined, resolveAccount } from '@opencode-agy/engine';
import { type HostVersion, isObject } from '@opencode-agy/opencode-adapter';
import { ConfigFile } from '../config/config-file.ts';
import { type OptionPlace, optionPlaces } from '../config/option-places.ts';
import { UserConfig } from '../config/user-config.ts';
import { badInput } from '../errors/errors.ts';
import { confirm, requireConsent } from '../terminal/ask.ts';
import { printStep, withTilde } from '../terminal/output.ts';

export async function removeAccount(version: HostVersion, name: string, yes: boolean | undefined): Promise<void> {
  if (name === defaultAccount) throw badInput('"default" is agy\'s own sign-in. To end it, sign out in agy.');
  const config = UserConfig.unchecked(version);
  const own = UserConfig.withoutProject(version).options;
  const { agyDir } = resolveAccount(config.validOptions(), name);
  const places = optionPlaces(config.sources).filter(
    ({ options }) => isObject(options.accounts) && name in options.accounts,
  );
  const inProject = places.filter(({ source }) => source.scope === 'project');
  const isOwn = Object.hasOwn(own.accounts, name);
  const fixed = places.find(({ source }) => source.scope === 'fixed');
  if (fixed) throw badInput(`The account "${name}" comes from ${fixed.source.path}. Remove it there.`);
  if (inProject.length === 0 || !isOwn) refuseIfInUse(config.options, name);
  const shared = `Every project with an account "${name}" shares its sign-in and its agy conversations`;

  if (inProject.length === 0) {
    await requireConsent(`Remove "${name}"? ${shared}, and they will be deleted.`, yes);
    removeFrom(places, name);
    return deleteAgyFolder(isOwn ? resolveAccount(own, name).agyDir : agyDir);
  }
  await requireConsent(`Remove "${name}" from this project? ${shared}; those are a separate question.`, yes);
  removeFrom(inProject, name);
  if (isOwn) return printStep('skip', `Your own config still has an account "${name}". Run this again to remove it.`);
  if (!existsSync(agyDir)) return;
  // Which other projects have such an account cannot be known from here, so --yes does not answer this.
  if (!yes && (await confirm(`${shared}. Delete them too, in ${withTilde(agyDir)}?`))) return deleteAgyFolder(agyDir);
  printStep('skip', `${shared}, so they stay in ${withTilde(agyDir)}`);
}

/** Its parent goes only if nothing else is in it. */
export function deleteAgyFolder(agyDir: string): void {
  rmSync(agyDir, { recursive: true, force: true });
  orUndefined(() => rmdirSync(dirname(agyDir)));
}

/** Dropping a route as well would send its models to the default account without a word. */
function refuseIfInUse({ routes, fallback }: EngineConfig, name: string): void {
  const users = Object.keys(routes).flatMap((glob) => (routes[glob] === name ? `"routes.${glob}"` : []));
  if (fallback.some((id) => id.startsWith(`${name}/`))) users.push('"fallback"');
  if (users.length > 0)
    throw badInput(`The account "${name}" is in use by ${users.join(' and ')}. Change that in your config first.`);
}

function removeFrom(places: OptionPlace[], name: string): void {
  for (const { source, path } of places) {
    const file = new ConfigFile(source);
    // A plugin's entry needs its options object, even when that is empty.
    file.remove([...path, 'accounts', name], String(path[0]).startsWith('plugin') ? path.length : 0);
    file.save();
    printStep('ok', `Removed the account "${name}" from ${withTilde(file.path)}`);
  }
}
