import { once } from 'node:events';
import { AgyError, accountFlags, type Engine, isAtLeast, resolveAccount } from '@opencode-agy/engine';
import { print } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

/** Hands the terminal to agy, unless it is signed in already. We never see the token. */
export async function signIn({ config, catalog, installation }: Engine, name: string): Promise<void> {
  const account = resolveAccount(config, name);
  const listModels = () => withSpinner("Checking agy's sign-in", () => catalog.refresh(account));
  try {
    return void (await listModels());
  } catch (error) {
    if (!AgyError.is(error, 'signed-out')) throw error;
  }
  // `--login` is not known to offer the business sign-in, and agy's own screen does.
  const hasLoginFlag = account.auth === 'login' && isAtLeast(await installation.version(), '1.5.13');
  print(hasLoginFlag ? "Starting agy's own sign-in." : 'Starting agy. Sign in there, then quit it.');
  const args = [...(hasLoginFlag ? ['acp', '--login'] : []), ...accountFlags(account)];
  const { binary, spawn, cwd, env } = installation.launch(await installation.binary(), account, args);
  await once(spawn(binary, args, { cwd, env, stdio: 'inherit' }), 'exit');
  // agy's exit code proves nothing.
  await listModels();
}
