// What Linux runs in place of a Windows program: its folder of calls, the program, and the arguments, unchanged.
import { join } from 'node:path';
import { callAcross, crossing } from './spool.ts';

const [shared = '', ...args] = process.argv.slice(2);
if (process.env.WSL_DISTRO_NAME === 'NoInterop') {
  console.error('cannot execute binary file: Exec format error');
  process.exit(126);
}
void callAcross(join(shared, process.env.WSL_INTEROP ?? ''), { args, env: crossing(process.env, 'u') });
