import { linkSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createSim } from '@opencode-agy/agy-sim';
import { build } from 'esbuild';
import { removeFolder } from '../../remove-folder.ts';
import { serveAcross } from './spool.ts';

const near = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const distros = ['Ubuntu', 'NoInterop', 'NoAgy'];

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/**
 * Gives the Wine prefix in `root` a stand-in for WSL, whose distributions are this Linux with a home each. They mount
 * D: and N:, and not under /mnt, and leave C: out. N: holds Node, which Linux can start only through wsl.exe.
 */
export async function installWsl(root: string, nodeExe: string) {
  const [drives, devices, bin] = [join(root, 'drives'), join(root, 'prefix', 'dosdevices'), join(root, 'bin')];
  const [shared, programs] = [join(drives, 'd', 'wsl'), join(root, 'programs')];
  const shares = join(devices, 'unc', 'wsl.localhost');
  for (const folder of [join(drives, 'd', 'Users'), join(drives, 'c'), join(programs, 'my nodé'), shares])
    mkdirSync(folder, { recursive: true });
  symlinkSync(join(drives, 'd'), join(devices, 'd:'));
  symlinkSync(programs, join(devices, 'n:'));
  for (const distro of distros) symlinkSync('/', join(shares, distro));
  linkSync(nodeExe, join(programs, 'my nodé', 'node.exe'));
  linkSync(nodeExe, join(root, 'prefix', 'drive_c', 'windows', 'system32', 'wsl.exe'));
  await build({
    entryPoints: [near('wsl-exe.ts'), near('interop.ts')],
    outdir: programs,
    bundle: true,
    platform: 'node',
  });
  const node = 'N:\\my nodé\\node.exe';
  write(
    join(drives, 'n', 'my nodé', 'node.exe'),
    `#!/bin/sh\nexec '${process.execPath}' ${programs}/interop.js ${shared} '${node}' "$@"\n`,
  );
  write(
    join(bin, 'wslpath'),
    String.raw`#!/bin/sh
case "$1 $2" in
  "-u "[DN]:*) printf '%s\n' "$2" | sed 's|\\|/|g; s|^\(.\):|${drives}/\l\1|' ;;
  "-w ${drives}/"[dn]) printf '%s\n' "$2" | sed 's|.*\(.\)|\u\1:\\|' ;;
  "-w /"*) printf '//wsl.localhost/%s%s\n' "$WSL_DISTRO_NAME" "$2" | tr / '\\' ;;
  *) echo "wslpath: $2: Invalid argument" >&2; exit 1 ;;
esac
`,
  );

  const homeOf = (distro = '') => join(root, 'home', distro);
  async function reset() {
    for (const folder of [shared, homeOf()]) await removeFolder(folder);
    mkdirSync(join(shared, 'calls'), { recursive: true });
    for (const distro of distros) {
      write(join(shared, 'distros', distro), '');
      // The simulator needs Node, which is on PATH only in a login shell.
      const profile = `echo Welcome; export GEMINI_API_KEY=key-of-the-profile PATH='${dirname(process.execPath)}':/usr/bin:/bin\n`;
      write(join(homeOf(distro), '.profile'), profile);
      if (distro !== 'NoAgy') createSim({}, { dir: join(homeOf(distro), '.local', 'bin') });
    }
  }

  return {
    /** `check` gets Windows' Node, the user's drive, and Linux's name for `root`. */
    async during<T>(check: (node: string, ...args: string[]) => Promise<T>): Promise<T> {
      await reset();
      const stop = serveAcross(join(shared, 'calls'), ({ args, env }) => {
        const HOME = homeOf(env.WSL_DISTRO_NAME);
        return { args, cwd: HOME, env: { HOME, SHELL: '/bin/sh', PATH: `${bin}:/usr/bin:/bin`, ...env } };
      });
      return check(node, 'D:', root).finally(stop);
    },
  };
}
