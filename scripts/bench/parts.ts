import { report } from './report.ts';
import { measureAdmission, measureDialogData, measureStats } from './state.ts';

/** Single pieces of the product, from its source. */
export async function parts(): Promise<void> {
  report('Admission by the limiter', {
    'one turn': await measureAdmission(),
    '16 at once': await measureAdmission(100, 16),
  });
  report('Statistics', { 'a year at 500 requests a day': await measureStats() });
  report("The dialog's data", { '5,000 conversations, a 50 MB transcript': await measureDialogData() });
}
