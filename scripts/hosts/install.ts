import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const hostsFolder = fileURLToPath(new URL('../../.hosts', import.meta.url));
const isWindows = process.platform === 'win32';

/** The path of OpenCode's binary in that version, which is installed into `.hosts/<version>` when missing. */
export const installHost = (version: string): Promise<string> =>
  installProgram(`${platformPackage(version)}@${version}`, version, binaryPath(version));

/** The path of `file` in `.hosts/<name>`, where `npm install <spec>` runs when that is missing. */
export async function installProgram(spec: string | string[], name: string, file: string): Promise<string> {
  const folder = join(hostsFolder, name);
  const binary = join(folder, file);
  if (existsSync(binary)) return binary;

  // Installing aside and renaming means that a concurrent caller sees a whole install or none.
  await mkdir(hostsFolder, { recursive: true });
  const staging = await mkdtemp(`${folder}-partial-`);
  try {
    await npmInstall([spec].flat(), staging);
    await rename(staging, folder).catch((cause) => {
      if (!existsSync(binary))
        throw new Error(`${folder} holds a damaged install. Delete it and try again.`, { cause });
    });
    return binary;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/**
 * `opencode-ai` and `@opencode/cli` are only an install script that picks one of these packages. Asking for it by name
 * needs no script, and spares the download of up to three other builds of 200 MB each.
 */
function platformPackage(version: string): string {
  const target = `${isWindows ? 'windows' : process.platform}-${process.arch}${isMusl() ? '-musl' : ''}`;
  return version.startsWith('1.') ? `opencode-${target}` : `@opencode/cli-${target}`;
}

function binaryPath(version: string): string {
  return join('node_modules', platformPackage(version), 'bin', isWindows ? 'opencode.exe' : 'opencode');
}

function isMusl(): boolean {
  return existsSync('/etc/alpine-release');
}

async function npmInstall(args: string[], cwd: string): Promise<void> {
  const flags = ['--prefix=.', '--global=false', '--ignore-scripts', '--no-audit', '--no-fund'];
  await promisify(execFile)('npm', ['install', ...flags, ...args], { cwd, shell: isWindows });
}
