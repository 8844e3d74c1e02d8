// Neither host can run other plugins' hooks for a step that it does not run itself, or say which hooks a plugin has.
import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, isAbsolute, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const hooks = {
  1: { check: 'tool.execute.before', environment: 'shell.env' },
  2: { check: 'execute.before', environment: 'create.before' },
};
const mostFiles = 200;

/** One notice for each plugin whose source names a hook that agy's own steps do not pass. */
export async function skippedHooks(hostVersion: 1 | 2, specs: string[]): Promise<string[]> {
  const { check, environment } = hooks[hostVersion];
  const notices: string[] = [];
  for (const spec of specs) {
    const place = await locate(hostVersion, spec).catch(() => undefined);
    if (place && fileURLToPath(import.meta.url).startsWith(place + sep)) continue;
    const named = place ? await hooksNamedIn(place, [check, environment]).catch(() => undefined) : undefined;
    const losses = [
      named?.has(check) !== false && `cannot block agy's own commands and edits (${check})`,
      named?.has(environment) !== false && `sets no variables for agy's commands (${environment})`,
    ].filter(Boolean);
    const name = isLocal(spec) ? basename(place ?? spec) : spec;
    const fix = 'OpenCode\'s permission rules still apply. With the option tools: "opencode", its hooks do too.';
    if (losses.length > 0) notices.push(`The plugin ${name} ${losses.join(', and ')}. ${fix}`);
  }
  return notices;
}

const isLocal = (spec: string): boolean => spec.startsWith('file://') || isAbsolute(spec);

async function locate(hostVersion: 1 | 2, spec: string): Promise<string> {
  if (isLocal(spec)) return isAbsolute(spec) ? spec : fileURLToPath(spec);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'opencode');
  let install = join(cache, hostVersion === 1 ? 'packages' : 'npm', /.[@:]/.test(spec) ? spec : `${spec}@latest`);
  // OpenCode 2 numbers the installs of one spec.
  if (hostVersion === 2)
    install = join(install, `${Math.max(...(await readdir(install)).map(Number).filter(Boolean))}`);
  const [name = ''] = Object.keys(JSON.parse(await readFile(join(install, 'package.json'), 'utf8')).dependencies);
  return join(install, 'node_modules', name);
}

async function hooksNamedIn(place: string, wanted: string[]): Promise<Set<string>> {
  const named = new Set<string>();
  const queue = [place];
  for (const [count, path] of queue.entries()) {
    if (count >= mostFiles || named.size === wanted.length) break;
    if ((await stat(path)).isDirectory()) queue.push(...(await sourcesIn(path)));
    else {
      const source = await readFile(path, 'utf8');
      for (const hook of wanted) if (['"', "'"].some((quote) => source.includes(quote + hook + quote))) named.add(hook);
    }
  }
  return named;
}

async function sourcesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && /(?<!\.d)\.[cm]?[jt]s$/.test(entry.name));
  const folders = entries.filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name));
  return [...files, ...folders].map(({ name }) => join(folder, name));
}
