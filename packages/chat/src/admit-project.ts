// agy starts a project's hooks and servers with no trust prompt, so it gets the folder only once they are allowed.
import { join } from 'node:path';
import { AgyError, type EngineConfig, guestOf, oneLine, orUndefined, StateFile, sha256 } from '@opencode-agy/engine';
import * as z from 'zod/mini';
import type { ChatStep, Policy } from './policy.ts';
import { type ProgramFile, programFiles } from './program-files.ts';
import { shortPath } from './steps/label.ts';

type Config = Pick<EngineConfig, 'stateDir' | 'addDirs' | 'wsl'>;

/** What the rules see. It stands for any command, since a hook can also rewrite a step that has been allowed. */
const loadCommand = 'agy_load_project';
const mostRemembered = 2000;
const mostShown = 10;

const allowedFiles = (stateDir: string): StateFile<string[]> =>
  new StateFile(join(stateDir, 'trusted', 'agy-files.json'), z.array(z.string()));

const idOf = ({ path, text }: ProgramFile): string => sha256(`${path}\0${text}`);

/** The files that would make agy start programs in `directory`, and have not been allowed as they now are. */
export function unallowedFiles({ stateDir, addDirs, wsl }: Config, directory: string): ProgramFile[] {
  const files = programFiles(directory, addDirs, guestOf({ wsl }));
  const allowed = new Set(files.length > 0 ? allowedFiles(stateDir).read() : []);
  return files.filter((file) => !allowed.has(idOf(file)));
}

/** Has the policy judge a project's own hooks and servers, as one command. Throws unless it allows them. */
export async function admitProject(
  config: Config,
  directory: string,
  policy: Policy,
  signal: AbortSignal,
): Promise<void> {
  await guestOf(config)?.connect();
  const files = unallowedFiles(config, directory);
  if (files.length === 0) return;
  const verdict = await policy.decide(loadStep(files, directory), signal);
  signal.throwIfAborted();
  if (!verdict.allow) throw refusal(files, directory, verdict.reason);
  const list = allowedFiles(config.stateDir);
  list.write([...(list.read() ?? []).slice(-mostRemembered), ...files.map(idOf)]);
  const changed = unallowedFiles(config, directory);
  if (changed.length > 0) throw refusal(changed, directory, 'they changed while they were being judged');
}

function loadStep(files: ProgramFile[], directory: string): ChatStep {
  const lines = files.flatMap(({ path, text }) => [
    oneLine(shortPath(path, directory), 300),
    ...commandsIn(text).map((command) => `  ${command}`),
  ]);
  return {
    ...{ id: loadCommand, name: loadCommand, status: 'running', judged: true, directory },
    action: { kind: 'command', command: loadCommand },
    input: { files: files.map(({ path }) => path) },
    remarks: ['agy will start the hooks and MCP servers in these files of the project:', ...lines],
  };
}

/** Not the whole file, whose variables and headers can hold the user's tokens. */
function commandsIn(json: string): string[] {
  const commands: string[] = [];
  orUndefined(() =>
    JSON.parse(json.replace(/^\uFEFF/, ''), (_, value) => {
      const words = [value?.command ?? value?.serverUrl ?? [], value?.args ?? []].flat();
      if (words.length > 0) commands.push(oneLine(words.join(' '), 300));
      return value;
    }),
  );
  const more = commands.length - mostShown;
  return more > 0 ? [...commands.slice(0, mostShown), `and ${more} more`] : commands;
}

function refusal(files: ProgramFile[], directory: string, reason: string): AgyError {
  const names = oneLine(files.map(({ path }) => shortPath(path, directory)).join(', '), 300);
  return new AgyError({
    kind: 'forbidden',
    what: `Nothing was sent, because agy would start the programs in this project's ${names}. That was denied: ${reason}`,
    fix: `If you trust them, allow the command ${loadCommand} once. If not, remove those files.`,
  });
}
