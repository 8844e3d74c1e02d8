// What Claude Code, Codex and pi write into a chat on their own account.

/** The user has stopped the turn. */
export const interruption = /^(\[Request interrupted by user[^\]\n]*\]\s*$|<turn_aborted>)/;

/** Context in the user's name. A client may move or rewrite it, so it cannot be what identifies a message. */
export const reminder =
  /^\s*(<system-reminder>[\s\S]*<\/system-reminder>\s*$|<environment_context>|# AGENTS\.md instructions)/;

/** Chat Completions has no images in tool results, so pi sends them in a message of their own. */
export const toolImages = /^Attached image\(s\) from tool result:$/;

/** Claude Code fills the place of a missing answer with this. */
export const inventedAnswer = 'No response requested.';

/** pi's results for a tool that the user has stopped. */
export const stoppedTool = /^No result provided$|(^|\n)(Command|Operation) aborted$/;

export const compactionRequest = /^(CRITICAL: Respond with TEXT ONLY|You are performing a CONTEXT CHECKPOINT)/;

export const compactionSummary =
  /^(This session is being continued from a p|Another language model started to solve |The conversation history before this point was compacted)/;
