import type { RunningJob } from '../protocol.ts';
import { ask, type Shell } from '../shell.ts';
import { age, jobTitle } from '../sidebar/sidebar-lines.ts';
import { type Action, type MenuResult, runMenu } from './menu.ts';
import { showPage } from './page.ts';

/** What agy is running for this chat. agy can stop only all of it at once. */
export function runningWork(shell: Shell): Promise<MenuResult> {
  return runMenu(shell, async () => {
    const { jobs } = await ask(shell, 'state');
    const stopping = jobs.length === 1 ? 'stop it' : `stop all ${jobs.length}`;
    const stop = async (): Promise<MenuResult> => {
      await ask(shell, 'stopJobs');
      shell.toast("agy's background work has been stopped.", 'info');
      return 'done';
    };
    const choices = jobs.map(
      (job): Action => ({
        title: jobTitle(job),
        footer: `started ${age(job.startedAt, Date.now())}`,
        value: async () =>
          (await showPage(shell, { title: `Running ${job.kind}`, text: describe(job), action: stopping }))
            ? stop()
            : 'back',
      }),
    );
    const stopAll: Action = { title: stopping.replace('stop', 'Stop'), value: stop };
    return {
      title: jobs.length > 0 ? 'Running' : 'Nothing is running',
      choices: jobs.length > 0 ? [...choices, stopAll] : [],
    };
  });
}

const describe = ({ title, task, step }: RunningJob): string =>
  [title, task && `Task: ${task}`, step && `Now: ${step}`].filter(Boolean).join('\n\n');
