import {
  AgyError,
  defaultAccount,
  type Engine,
  groupFamilies,
  type Model,
  resolveAccount,
  routedName,
} from '@opencode-agy/engine';
import { configModels } from '@opencode-agy/opencode-adapter';
import { openEngine, selectAccounts } from '../config/user-config.ts';
import { paint, print, printJson, printList, warn } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

interface ModelsFlags {
  account?: string;
  refresh?: boolean;
  config?: boolean;
  json?: boolean;
}

export async function models({ account, refresh, config, json }: ModelsFlags): Promise<void> {
  const engine = await openEngine();
  if (config) {
    const name = account ?? defaultAccount;
    const entries = Object.entries(configModels(await modelsOf(engine, name, refresh)));
    return printJson(Object.fromEntries(entries.map(([id, model]) => [prefixOf(name) + id, model])));
  }
  const accounts = selectAccounts(engine, account);
  const known = accounts.filter((name) => engine.catalog.cached(name));
  // Somebody who uses only an API key should not wait each time for agy to say that it is signed out.
  const isUnused = (name: string): boolean => name === defaultAccount && known.length > 0 && !known.includes(name);
  const rows = await listAll(engine, refresh ? accounts : accounts.filter((name) => !isUnused(name)), refresh);
  if (json) return printJson(rows);
  printList(
    ['model', 'name', 'variants'],
    rows.map(({ id, name, variants, defaultVariant }) => [
      paint('cyan', id),
      name,
      variants.map((variant) => (variant === defaultVariant ? paint('bold', `${variant}*`) : variant)).join(' '),
    ]),
  );
  if (process.stdout.isTTY) print(paint('dim', '\n* runs when no variant is chosen'));
}

interface Row {
  id: string;
  name: string;
  account: string;
  variants: string[];
  defaultVariant?: string;
}

/** An account that fails is reported, and is an error only when no other has models. */
async function listAll(engine: Engine, accounts: string[], refresh?: boolean): Promise<Row[]> {
  const rows: Row[] = [];
  const failures = new Map<string, AgyError>();
  for (const account of accounts) {
    const listed = await modelsOf(engine, account, refresh).catch((error) => {
      failures.set(account, AgyError.from(error));
      return [];
    });
    for (const { id, name, efforts, defaultId } of groupFamilies(listed)) {
      const variants = Object.keys(efforts);
      const defaultVariant = variants.find((variant) => efforts[variant] === defaultId);
      const shown = account === defaultAccount ? routedName(engine.config, engine.catalog, { id, name }) : name;
      rows.push({ id: `agy/${prefixOf(account)}${id}`, name: shown, account, variants, defaultVariant });
    }
  }
  if (rows.length === 0) throw [...failures.values()][0];
  for (const [account, { message }] of failures) warn(`No models for "${account}": ${message}`);
  return rows;
}

async function modelsOf({ catalog, config }: Engine, name: string, refresh?: boolean): Promise<Model[]> {
  const account = resolveAccount(config, name);
  const cached = refresh ? undefined : catalog.cached(name);
  if (cached && !cached.stale) return cached.models;
  try {
    return await withSpinner('Asking agy for its models', () => catalog.refresh(account));
  } catch (error) {
    if (!cached) throw error;
    warn(`The list for "${name}" may be out of date: ${AgyError.from(error).message}`);
    return cached.models;
  }
}

const prefixOf = (account: string): string => (account === defaultAccount ? '' : `${account}/`);
