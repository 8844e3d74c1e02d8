// Tells a spent quota from other failures.
import { generateText } from 'ai';
import { type AgyCallOptions, createAgyProvider, findAgyError } from 'opencode-agy-provider';

const agy = createAgyProvider();

try {
  const { text } = await generateText({
    model: agy('gemini-3.8-flash'),
    prompt: 'Review the last commit.',
    providerOptions: { agy: { variant: 'medium' } satisfies AgyCallOptions },
    abortSignal: AbortSignal.timeout(600_000),
  });
  console.log(text);
} catch (error) {
  const failure = findAgyError(error);
  if (failure?.kind !== 'quota') throw error;
  console.log(`The quota is spent until ${failure.resetsAt ? new Date(failure.resetsAt).toISOString() : 'later'}.`);
}
