import split2 from 'split2';
import { loginRequest, saveLogin } from '../runtime/account.ts';
import { exit, refuse } from '../runtime/exit.ts';
import { write } from '../runtime/output.ts';

/** The paste-a-code sign-in. Any code will do. */
export async function logIn(): Promise<never> {
  write(`${loginRequest()}\nPaste the code here: `);
  for await (const code of process.stdin.pipe(split2())) {
    if (!code.trim()) continue;
    saveLogin();
    write('Signed in.\n');
    return exit(0, 'done');
  }
  return refuse('error: authentication failed or timed out', 1);
}
