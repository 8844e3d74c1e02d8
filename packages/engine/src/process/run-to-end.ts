import { AgyError } from '../errors/agy-error.ts';
import { withoutKeys } from '../text/secrets.ts';
import { AgyProcess, type Launch } from './agy-process.ts';

const maxOutput = 4_000_000;
const fix = 'Run it in a terminal to see why.';

/** Runs a short agy command. The exit code proves nothing, so the caller judges `stdout` and else throws `failure`. */
export async function runToEnd(launch: Launch, timeoutMs: number): Promise<{ stdout: string; failure: AgyError }> {
  const command = `\`agy ${launch.args.join(' ')}\``;
  const agy = new AgyProcess(launch);
  // `agy models` waits for as long as its stdin is open.
  agy.child.stdin.end();
  let stdout = '';
  agy.child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (stdout.length < maxOutput) stdout += text;
  });
  const timer = setTimeout(() => {
    const what = `${command} gave no answer in ${timeoutMs / 1000} s`;
    void agy.stop(new AgyError({ kind: 'timeout', what, fix, isTransient: true }));
  }, timeoutMs);
  const failure = await agy.ended;
  stdout = withoutKeys(stdout);
  clearTimeout(timer);
  if (agy.child.exitCode !== 0 || failure.kind !== 'crash') return { stdout, failure };
  const what = `${command} printed nothing that we can read`;
  return { stdout, failure: new AgyError({ kind: 'protocol', what, fix }) };
}
