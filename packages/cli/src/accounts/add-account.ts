import { existsSync } from 'node:fs';
import { isAccountName } from '@opencode-agy/chat';
import { Engine, googlesPosition, resolveAccount, usesKeyring } from '@opencode-agy/engine';
import { ConfigFile } from '../config/config-file.ts';
import { type OptionPlace, pluginPlaces, providerPlaces } from '../config/option-places.ts';
import { riskyOptions, Trust } from '../config/trust.ts';
import { UserConfig } from '../config/user-config.ts';
import { badInput } from '../errors/errors.ts';
import { print, printStep, withTilde, wrap } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';
import { type AccountFlags, completeAccount } from './account-flags.ts';
import { keyringWarning } from './inspect-account.ts';
import { deleteAgyFolder } from './remove-account.ts';
import { signIn } from './sign-in.ts';

interface NewAccount {
  name: string;
  flags: AccountFlags;
  place: OptionPlace;
  interactive: boolean;
}

/** Writes a new account to the config. A sign-in comes first, so that a refused one leaves nothing behind. */
export async function addAccount(config: UserConfig, { name, flags, place, interactive }: NewAccount): Promise<void> {
  if (!isAccountName(name))
    throw badInput('An account\'s name must be lower-case letters, digits, - and _, and not "default".');
  if (Object.hasOwn(config.validOptions().accounts, name))
    throw badInput(`The account "${name}" exists. To change it, edit the config or remove the account first.`);

  // The provider's options win key by key, so `accounts` there would hide those in the plugin's entry.
  const inEntry = config.used.flatMap(pluginPlaces).findLast(({ options }) => options.accounts);
  if (
    inEntry &&
    !place.options.accounts &&
    !config.used.flatMap(providerPlaces).some(({ options }) => options.accounts)
  )
    throw badInput(
      `An account here would hide those in ${withTilde(inEntry.source.path)}. Move them to provider.agy.options there first.`,
    );

  const account = await completeAccount(flags, interactive);
  const { options, problem } = config.reread({ accounts: { [name]: account } });
  if (problem) throw badInput(`Nothing was added. ${problem.what}.`);
  const file = new ConfigFile(place.source);
  file.set([...place.path, 'accounts', name], { ...account });
  if (account.auth === 'login') await signInSeparately(new Engine(options), name, interactive);
  if (account.auth === 'business' && interactive) await signIn(new Engine(options), name);
  file.save();
  printStep('ok', `Added the account "${name}" to ${withTilde(file.path)}`);

  // What the user has just typed needs no second yes.
  const own = UserConfig.withoutProject(config.version);
  const typed = riskyOptions(own.sources).filter(
    ({ keys, place }) => place.source.path === file.path && keys[1] === name,
  );
  new Trust(own.options.stateDir).remember(typed);
}

async function signInSeparately(engine: Engine, name: string, interactive: boolean): Promise<void> {
  const account = resolveAccount(engine.config, name);
  const isNewFolder = !existsSync(account.agyDir);
  const refuseKeyring = async (): Promise<void> => {
    if (!(await withSpinner('Checking where agy keeps its sign-in', () => usesKeyring(engine, account)))) return;
    if (isNewFolder) deleteAgyFolder(account.agyDir);
    throw new Error(`${keyringWarning}. Nothing was added. For a separate account, use --auth api-key.`);
  };
  await refuseKeyring();
  if (!interactive) throw badInput("agy's sign-in needs a terminal. Run this in one, or use --auth api-key.");
  print(wrap(googlesPosition), '');
  await signIn(engine, name);
  // A keyring that was empty has only now shown itself.
  await refuseKeyring();
}
