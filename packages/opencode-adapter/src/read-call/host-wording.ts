// What the hosts write in the user's name. A user can type the same, so the plugin's hooks say when they did.

export const reminder = /^<system-(reminder|update)>\n/;

export const queuedWrapper =
  /^<system-reminder>\nThe user sent the following message:\n([\s\S]*)\n\nPlease address this message/;

export const goOnRequests = [
  'The previous response was interrupted. Continue from where you left off without repeating completed content.',
  'The server restarted while you were working. Continue from where you left off without repeating completed work.',
  'Your last response hit the output token limit (stop reason: length). Do not apologize, recap, or repeat yourself. Break the remaining work into smaller pieces.',
];

/** OpenCode 1 invents this turn after an automatic compaction. */
export const inventedTurn = 'Continue if you have next steps, or stop and ask for clarification';

export const checkpoint = '<conversation-checkpoint>';

/** OpenCode 1 puts this before a summary. */
export const summaryQuestion = 'What did we do so far?';

export const userCommandMark = 'The following tool was executed by the user';

/** It carries the images of the tool results before it. */
export const toolMedia = /^Attached (media|image\(s\)) from tool result/;

/** In place of an attachment that the model cannot take. */
export const withheldFile =
  /^ERROR: Cannot read (?:"(.*)"|\w+) \(this model does not support (\w+) input\)\. Inform the user\.$/;

/** OpenCode 2's `/goal` writes a prompt for each round, and one for its reviewer. */
export const isGoalPrompt = (text: string): boolean =>
  text.includes('<untrusted_objective>') &&
  (/^(A goal is now active for this session|Continue working toward the active goal)\./.test(text) ||
    text.includes('{"verdict":"done"'));

/** The hosts end a call with this, in the assistant's name, once an agent has used up its `steps`. */
export const stepLimit = 'CRITICAL - MAXIMUM STEPS REACHED';

/** What OpenCode 1 adds to a message for each `@agent` in it. */
export const mention =
  /^ Use the above message and context to generate a prompt and call the task tool with subagent: (.+?)(?: \. Invoked by user.*)?(?:\n|$)/;

/** The first words of the messages that are the host's as a whole. */
export const isHostsMessage = (text: string): boolean =>
  [...goOnRequests, inventedTurn, checkpoint, summaryQuestion, userCommandMark].some((start) => text.startsWith(start));

/** Whether `text` is these words, but for lines that a plugin has appended. */
export const says = (text: string, words: string): boolean => text === words || text.startsWith(`${words}\n`);

export const looksLikeHosts = (text: string): boolean =>
  [reminder, toolMedia, withheldFile, mention].some((pattern) => pattern.test(text)) || isHostsMessage(text);
