const header =
  /^(?:(?:Created At: .*\n)(?:Completed At: .*\n)?)?Command exited with code (-?\d+)\.\s*?(?:Command output:\n|No output from the command\.\s*$|$)/;

/** What a command printed, without the times and the exit code that agy puts before it. */
export const withoutHeader = (output: string): string => output.replace(header, '');

export function readCommandOutput(text: string): { output: string; exitCode?: number } {
  const code = header.exec(text)?.[1];
  return { output: withoutHeader(text), exitCode: code === undefined ? undefined : Number(code) };
}
