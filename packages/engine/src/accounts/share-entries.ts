import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from '../errors/or-undefined.ts';
import { isWindows } from '../state/windows.ts';
import { sha256 } from '../text/sha256.ts';

/** Skills, MCP servers and rules. Settings, conversations and the sign-in are not among them. */
const folders = ['config', 'skills', join('antigravity-cli', 'skills')];
const ruleFiles = ['GEMINI.md', 'AGENTS.md'];

/** Lets a named account use what the user has set up in agy's usual folder, which is never written. */
export function shareEntries(agyDir: string): void {
  const share = (entries: string[], how: (source: string, path: string) => void): void => {
    for (const entry of entries) orUndefined(() => how(join(homedir(), '.gemini', entry), join(agyDir, entry)));
  };
  share(folders, link);
  // On Windows anybody may make a junction, but that leads only to a folder. A link to a file takes a special right.
  share(ruleFiles, isWindows ? renewCopy : link);
}

function link(source: string, path: string): void {
  if (existsSync(source)) symlinkSync(source, path, 'junction');
}

/** A file that is not our copy, or that has been changed since, is the account's own, and stays. */
function renewCopy(source: string, path: string): void {
  const old = existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  if (old !== undefined && old !== signed(old.slice(0, old.lastIndexOf('\n<!--')))) return;
  if (!existsSync(source)) return rmSync(path, { force: true });
  const copy = signed(readFileSync(source, 'utf8'));
  if (copy !== old) writeFileSync(path, copy);
}

const signed = (text: string): string => `${text}\n<!-- opencode-agy copy ${sha256(text).slice(0, 12)} -->\n`;
