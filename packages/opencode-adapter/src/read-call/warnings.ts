import type { LanguageModelV3CallOptions, SharedV3Warning } from '@ai-sdk/provider';

const lacking = [
  'temperature',
  'topP',
  'topK',
  'presencePenalty',
  'frequencyPenalty',
  'seed',
  'stopSequences',
  'maxOutputTokens',
] as const;

/** The settings of a call that agy has no way to honour. */
export function unsupportedSettings(request: LanguageModelV3CallOptions, relaysTools: boolean): SharedV3Warning[] {
  const warnings: SharedV3Warning[] = lacking
    .filter((name) => request[name] !== undefined)
    .map((feature) => ({ type: 'unsupported', feature }));
  if (request.tools?.length && !relaysTools) {
    warnings.push({
      type: 'unsupported',
      feature: 'tools',
      details: 'agy uses its own tools. Set the option "tools" to "both" to add yours.',
    });
  }
  if (request.toolChoice && request.toolChoice.type !== 'auto')
    warnings.push({ type: 'unsupported', feature: 'toolChoice' });
  return warnings;
}
