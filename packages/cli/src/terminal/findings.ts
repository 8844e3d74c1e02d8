import { AgyError, plainText } from '@opencode-agy/engine';
import { marks, paint, print, printJson, wrap } from './output.ts';

export interface Finding {
  name: string;
  status: keyof typeof marks;
  detail: string;
  fix?: string;
  error?: AgyError;
}

export function failedFinding(name: string, cause: unknown): Finding {
  const error = AgyError.from(cause);
  const fix = [error.fix, error.detail].filter(Boolean).join(' ') || undefined;
  return { name, status: 'fail', detail: error.what, fix, error };
}

export const sentencesOf = ({ detail, fix }: Finding): string => (fix ? `${detail}. ${fix}` : detail);

export function printFindings(findings: Finding[], json?: boolean): void {
  if (json)
    return printJson(
      findings.map(({ name, status, detail, fix, error }) => ({ name, status, detail, fix, kind: error?.kind })),
    );
  const width = Math.max(...findings.map(({ name }) => name.length));
  const indent = width + 4;
  for (const { name, status, detail, fix } of findings) {
    print(`${marks[status]} ${paint('bold', name.padEnd(width))}  ${wrap(plainText(detail), indent)}`);
    if (fix) print(' '.repeat(indent) + paint('dim', wrap(plainText(fix), indent)));
  }
}
