import { report } from './report.ts';
import { measureAdmission, measureAllStats, measureDialogData, measureListing, measureStats } from './state.ts';

/** Single pieces of the product, from its source. */
export async function parts(): Promise<void> {
  report('Admission by the limiter', {
    'one turn': await measureAdmission(),
    '16 at once': await measureAdmission(100, 16),
  });
  report('Statistics', { 'a year at 500 requests a day': await measureStats() });
  report("The dialog's data", { '5,000 conversations, a 50 MB transcript': await measureDialogData() });
}

/** Reading agy's own files, at two sizes. */
export async function conversations(): Promise<void> {
  report('Listing conversations', {
    '5,000': await measureListing(5000, 10),
    '50,000': await measureListing(50_000, 3),
  });
  const [few, many] = [await measureAllStats(1000, 5), await measureAllStats(10_000, 2)];
  report('stats --all, the first time', { '1,000 transcripts': few.first, '10,000': many.first });
  report('stats --all, again', { '1,000 transcripts': few.again, '10,000': many.again });
}
