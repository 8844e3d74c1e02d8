import { AgyError } from '../errors/agy-error.ts';
import { AgyProcess, type Launch } from './agy-process.ts';

const maxOutput = 4_000_000;

/** Runs a short agy command. The exit code proves nothing, so the caller judges `stdout` and else throws `failure`. */
export async function runToEnd(launch: Launch, timeoutMs: number): Promise<{ stdout: string; failure: AgyError }> {
  const agy = new AgyProcess(launch);
  // `agy models` waits for as long as its stdin is open.
  agy.child.stdin.end();
  let stdout = '';
  agy.child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (stdout.length < maxOutput) stdout += text;
  });
  const timer = setTimeout(() => {
    const message = `\`agy ${launch.args.join(' ')}\` gave no answer in ${timeoutMs / 1000} s. Run it in a terminal to see why.`;
    void agy.stop(new AgyError({ kind: 'timeout', message, isTransient: true }));
  }, timeoutMs);
  const failure = await agy.ended;
  clearTimeout(timer);
  if (agy.child.exitCode !== 0 || failure.kind !== 'crash') return { stdout, failure };
  const message = `\`agy ${launch.args.join(' ')}\` printed nothing that we can read. Run it in a terminal to see what it says.`;
  return { stdout, failure: new AgyError({ kind: 'protocol', message }) };
}
