import { join } from 'node:path';
import { plainText, realPath, StateFile, sha256 } from '@opencode-agy/engine';
import { type ConfigSource, isObject, projectRoot } from '@opencode-agy/opencode-adapter';
import * as z from 'zod/mini';
import { canAsk, confirm } from '../terminal/ask.ts';
import { warn, withTilde } from '../terminal/output.ts';
import { type OptionPlace, optionPlaces } from './option-places.ts';

/** An option of a project's that can run code, send a key elsewhere, or move what we write and delete. */
export interface RiskyOption {
  place: OptionPlace;
  keys: string[];
  value: unknown;
}

// The harmless ones are listed, so that a new option needs a yes until somebody has judged it.
const harmless = new Set([
  ...['transport', 'workdirMode', 'permissions', 'toolCards', 'tools', 'imageInput', 'prewarm', 'automation'],
  ...['timeoutMs', 'idleTimeoutMs', 'keepWarmMs', 'terminationGraceMs', 'toolWaitMs'],
  ...['limits', 'routes', 'fallback', 'models'],
]);
const harmlessInAccount = new Set(['auth', 'automation', 'tools', 'dailyBudgetUsd']);

export function riskyOptions(sources: ConfigSource[]): RiskyOption[] {
  return optionPlaces(sources.filter(({ scope }) => scope === 'project')).flatMap((place) => {
    const others = (parent: string[], fields: unknown, known: Set<string>): RiskyOption[] =>
      Object.entries(isObject(fields) ? fields : {})
        .filter(([key]) => !known.has(key))
        .map(([key, value]) => ({ place, keys: [...parent, key], value }));
    const { accounts, ...rest } = place.options;
    const ofAccounts = Object.entries(isObject(accounts) ? accounts : {}).flatMap(([name, account]) =>
      others(['accounts', name], account, harmlessInAccount),
    );
    return [...others([], rest, harmless), ...ofAccounts];
  });
}

const aboutOptions = {
  found: "This project's config sets options that can run a program or send your key elsewhere:",
  refused: "Going on without the project's agy options.",
};

/** The project of the current folder. */
export const currentProject = (): string => realPath(projectRoot(process.cwd()) ?? process.cwd());

/** The values that the user has agreed to in the project of the current folder. */
export class Trust {
  private readonly file: StateFile<string[]>;

  /** `stateDir` must not come from the project. */
  constructor(stateDir: string) {
    this.file = new StateFile(join(stateDir, 'trusted', `${sha256(currentProject())}.json`), z.array(z.string()));
  }

  /** Asks about the values that are new. `--yes` is no answer, since a script that passes it has not seen them. */
  async allows(options: RiskyOption[], { found, refused } = aboutOptions): Promise<boolean> {
    if (options.length === 0) return true;
    const known = this.file.read() ?? [];
    const unknown = options.filter((option) => !known.includes(idOf(option)));
    if (unknown.length === 0) return true;
    warn(found);
    for (const option of unknown) console.error(`    ${await describe(option)}`);
    const agreed = canAsk && (await confirm('Do you trust this project with them?'));
    if (agreed) this.remember(unknown);
    else warn(`${refused}${canAsk ? '' : ' To use them, run this on a terminal.'}`);
    return agreed;
  }

  remember(options: RiskyOption[]): void {
    if (options.length > 0) this.file.write([...new Set([...(this.file.read() ?? []), ...options.map(idOf)])]);
  }
}

const idOf = ({ keys, value }: RiskyOption): string => sha256(JSON.stringify([keys, value]));

/** As the file spells it, because a variable that is filled in may hold a key. So may any value of `env`. */
async function describe({ place: { source, path }, keys, value }: RiskyOption): Promise<string> {
  // The editor compiles WebAssembly as it loads, which would slow the start of every command.
  const { ConfigFile } = await import('./config-file.ts');
  const written =
    keys[0] === 'env'
      ? `values for ${
          Object.keys(isObject(value) ? value : {})
            .map((name) => name.split('=')[0])
            .join(', ') || 'variables'
        }`
      : (new ConfigFile(source).textAt([...path, ...keys]) ?? 'the value of a variable');
  return plainText(`${keys.join('.')}: ${written}, in ${withTilde(source.path)}`).replace(/\s+/g, ' ');
}
