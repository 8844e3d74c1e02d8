// Preloaded into every Node on Windows. It takes over the one that is called wsl.exe.
import { existsSync, mkdtempSync } from 'node:fs';
import Module from 'node:module';
import { basename, join } from 'node:path';
import { callAcross, crossing, serveAcross } from './spool.ts';

const shared = 'D:\\wsl';

/** As an older wsl.exe does, whatever WSL_UTF8 says. */
function refuse(message: string): void {
  process.stdout.write(Buffer.from(`${message}\r\n`, 'utf16le'), () => process.exit(-1));
}

function main(): void {
  const [home = '', flag, distro = '', exec, ...args] = process.argv.slice(1);
  // Node has taken the first argument for a script's path.
  if (basename(home) !== '~' || flag !== '-d' || exec !== '--exec') return refuse('Invalid command line argument.');
  if (!existsSync(join(shared, 'distros', distro)))
    return refuse('There is no distribution with the supplied name.\r\nError code: Wsl/Service/WSL_E_DISTRO_NOT_FOUND');
  // Each wsl.exe starts the Windows programs that its own Linux processes ask for.
  const interop = mkdtempSync(join(shared, 'interop-'));
  serveAcross(interop, ({ args, env }) => ({ args, env: { SystemRoot: process.env.SystemRoot, ...env } }));
  const env = { ...crossing(process.env, 'w'), WSL_DISTRO_NAME: distro, WSL_INTEROP: basename(interop) };
  void callAcross(join(shared, 'calls'), { args, env });
}

if (basename(process.execPath) === 'wsl.exe') Object.assign(Module, { runMain: main });
