import { join } from 'node:path';
import { agyConfigFolder, allAccounts, orUndefined, refuseInWsl, StateFile } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import { currentProject } from '../config/trust.ts';
import { UserConfig } from '../config/user-config.ts';
import { badInput, messageOf } from '../errors/errors.ts';
import { findOpenCode, howToRestart, versionOf } from '../opencode/find-opencode.ts';
import { FolderSync, type Goal, recordSchema } from '../sync/folder-sync.ts';
import { wantedServers } from '../sync/wanted-servers.ts';
import { wantedSkills } from '../sync/wanted-skills.ts';
import { requireConsent } from '../terminal/ask.ts';
import { count, printStep } from '../terminal/output.ts';
import { withSpinner } from '../terminal/spinner.ts';

const nothing: Goal = { servers: { items: new Map(), skipped: [] }, skills: { items: new Map(), skipped: [] } };

/** Copies OpenCode's MCP servers and links its global skills into agy's own config, or takes them out again. */
export async function sync({ yes, remove }: { yes?: boolean; remove?: boolean }): Promise<void> {
  const version = versionOf(await withSpinner('Looking for OpenCode', findOpenCode));
  const config = UserConfig.withoutProject(version);
  const options = config.validOptions();
  if (!remove)
    refuseInWsl(options, '`sync`', "Windows' commands and links mean nothing in Linux. Set up agy in WSL itself.");
  const goal = remove ? nothing : await readGoal(config);
  const ledger = new StateFile(join(options.stateDir, 'sync.json'), z.array(recordSchema));
  const records = ledger.read() ?? [];
  const folders = remove ? records.map(({ folder }) => folder) : allAccounts(options).map(agyConfigFolder);
  const syncs = [...new Set(folders)].map(
    (folder) =>
      new FolderSync(
        folder,
        goal,
        records.find((record) => record.folder === folder),
      ),
  );

  for (const one of syncs) one.show();
  const size = syncs.reduce((sum, one) => sum + one.size, 0);
  if (size > 0) await requireConsent(`Make ${count(size, 'change')} to agy's config?`, yes);
  allOrNothing((undo) => {
    for (const one of syncs) one.apply(undo);
    const all = [...records.filter(({ folder }) => !folders.includes(folder)), ...syncs.map(({ record }) => record)];
    const kept = all.filter(({ servers, skills }) => servers.length + skills.length > 0);
    // Without the record, the next run would take our entries for the user's.
    if (kept.length === 0) ledger.remove();
    else if (!ledger.write(kept)) throw new Error(`${ledger.path} cannot be written.`);
  });
  printStep('ok', size > 0 ? `Made ${count(size, 'change')}. ${howToRestart(version)}.` : 'Nothing to change.');
}

async function readGoal(config: UserConfig): Promise<Goal> {
  // Its servers would look as if they had been removed.
  const broken = config.sources.find(({ problem }) => problem);
  if (broken) throw badInput(`${broken.problem} Nothing was changed. Correct it, and run this again.`);
  return { servers: await wantedServers(config), skills: wantedSkills(config), project: currentProject() };
}

function allOrNothing(change: (undo: (() => void)[]) => void): void {
  const undo: (() => void)[] = [];
  try {
    change(undo);
  } catch (error) {
    const failed = undo.reverse().filter((step) => !orUndefined(() => [step()]));
    const outcome = failed.length > 0 ? "Not all of agy's config could be put back." : "agy's config is as it was.";
    throw new Error(`${messageOf(error).replace(/\.?$/, '.')} ${outcome}`);
  }
}
