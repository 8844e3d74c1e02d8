// What we say to agy on our own account, to keep one turn going.
import type { Content } from './events.ts';

const say = (text: string): Content[] => [{ type: 'text', text }];

export const goOn = say(
  'Your last turn was interrupted. Go on from where you stopped, and do not repeat what is already done.',
);

export const afterCut = say(
  'Your answer reached the output limit. Go on from its last character, with no repetition and no remark.',
);

export const moreFollows = say('[The message goes on in the next one. Use no tools, and answer only: ok]');

export const afterDenial = (feedback: string): Content[] =>
  say(`Your last tool call was not permitted, and did not run. ${feedback}\nGo on with the task.`);

export const answerAs = (schema: object): Content[] =>
  say(
    `Answer with one JSON value that fits this schema, with no code fence and no other text:\n${JSON.stringify(schema)}`,
  );

export const standingInstructions = (instructions: string): Content[] =>
  say(`The user's standing instructions, for this message and all later ones:\n${instructions}`);
