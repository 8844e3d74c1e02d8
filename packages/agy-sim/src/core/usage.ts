import type { Usage } from '../script/steps.ts';

export function noUsage(): Usage {
  return { input: 0, cached: 0, output: 0, thinking: 0 };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    cached: a.cached + b.cached,
    output: a.output + b.output,
    thinking: a.thinking + b.thinking,
  };
}

export function totalTokens(usage: Usage): number {
  return usage.input + usage.cached + usage.output;
}

export function countTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}
