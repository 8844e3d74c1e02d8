import { type PastStep, readAction } from '@opencode-agy/engine';
import { stepLabel } from '../steps/label.ts';

/** As a running step is labelled. */
export const pastStepLabel = ({ tool: name, input }: PastStep, directory: string): string =>
  stepLabel({ name, input, directory, action: readAction(name, input, directory) });
