import type { FaultName, StartMode } from '../script/scenario.ts';
import { chooseAuth, loginRequest } from './account.ts';
import { claim, scenario } from './control.ts';
import { exit } from './exit.ts';
import { writeError } from './output.ts';
import { hang } from './timing.ts';

const ELIGIBILITY: Partial<Record<FaultName, string>> = {
  network: 'Post "https://daily-cloudcode-pa.googleapis.com/v1internal:loadCodeAssist": EOF',
  capacity: 'UNAVAILABLE (code 503): The service is currently unavailable.',
  'rate-limit': 'RESOURCE_EXHAUSTED (code 429): Resource has been exhausted (e.g. check quota).',
  region:
    'Your current account is not eligible for Antigravity, because it is not currently available in your location.',
  suspended:
    'PERMISSION_DENIED (code 403): This service has been disabled in this account for violation of Terms of Service. Please submit an appeal to continue using this product.',
};

export type StartFailure = { message: string; code: number } | { replay: string; code: number };

/** Plays the next fault meant for this mode. What each mode reports in its own way is returned. */
export async function playStartFault(mode: StartMode): Promise<StartFailure | undefined> {
  const fault = (scenario.startFaults ?? [])
    .map((entry) => (typeof entry === 'string' ? { fault: entry } : entry))
    .find(({ on }, index) => (on ? on === mode : ['acp', 'headless'].includes(mode)) && claim('startFaults', index, 1));
  if (!fault) return undefined;

  const code = fault.code ?? 1;
  if ('replay' in fault) return { replay: fault.replay, code };
  const eligibility = ELIGIBILITY[fault.fault];
  if (eligibility) return { message: fault.stderr ?? `Eligibility check failed: ${eligibility}`, code };

  if (fault.stderr) writeError(fault.stderr);
  if (fault.fault === 'exit') await exit(code, 'start fault');
  if (fault.fault === 'signed-out') chooseAuth('signed-out');
  if (fault.fault === 'login-stall') writeError(loginRequest());
  if (fault.fault === 'hang' || fault.fault === 'login-stall') {
    // Reads input only to notice a client that is gone, so that a failed test leaves no process.
    if (mode === 'acp') process.stdin.resume().on('end', () => scenario.neverExits || exit(0, 'end of input'));
    await hang();
  }
  return undefined;
}
