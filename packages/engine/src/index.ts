export {
  type Account,
  accountNames,
  allAccounts,
  defaultAccount,
  requireAutomation,
  resolveAccount,
  usualAgyDir,
} from './accounts/account.ts';
export { accountFlags, agyConfigFolder } from './accounts/account-home.ts';
export { googlesPosition } from './accounts/personal-plan.ts';
export { agentProject } from './acp/custom-agent.ts';
export { Catalog } from './catalog/catalog.ts';
export { cachedCommands } from './catalog/commands.ts';
export {
  efforts,
  familyOf,
  findModel,
  groupFamilies,
  idOfName,
  type Model,
  pickModel,
  seesImages,
} from './catalog/families.ts';
export { type Route, route, routedName, unrouted } from './catalog/route.ts';
export { checkAccount, usesKeyring } from './check-account.ts';
export type { AccountOptions } from './config/account-options.ts';
export {
  defaultConfig,
  type EngineConfig,
  paysPerToken,
  type Rates,
  stateHome,
} from './config/config.ts';
export { checkSize, maxLeanBytes, messageBudget } from './conversations/conversations.ts';
export { costLegend, describeCost, type Price, shortCost } from './cost/cost.ts';
export type { PriceList } from './cost/prices.ts';
export { Engine } from './engine.ts';
export { AgyError, type AgyErrorKind } from './errors/agy-error.ts';
export { orUndefined } from './errors/or-undefined.ts';
export { EventQueue } from './events/event-queue.ts';
export * from './events/events.ts';
export { goOn } from './events/follow-ups.ts';
export { asPlainMessage } from './events/literal-slash.ts';
export { readAction } from './events/read-action.ts';
export { handOver, type Resumable, resumeCommand, stillWorking } from './hand-over/hand-over.ts';
export { describeStatus, type LimiterStatus } from './limiter/limiter.ts';
export { localDay } from './limiter/local-time.ts';
export { Installation, isAtLeast } from './process/installation.ts';
export { findPrograms, loadSpawn } from './process/programs.ts';
export type { HostTools } from './relay/relay.ts';
export { fileName, isInside, isTooLong, realPath, underFolder } from './state/paths.ts';
export { day } from './state/prune.ts';
export { newScratchFolder } from './state/scratch.ts';
export { pruneStateFiles, StateFile, stateFilesIn } from './state/state-file.ts';
export { isWindows } from './state/windows.ts';
export { oneLine, plainText } from './text/plain-text.ts';
export { sha256 } from './text/sha256.ts';
export { ideApps, isConversationId } from './transcript/agy-folder.ts';
export { type ListedArtifact, listArtifacts, readArtifact } from './transcript/artifacts.ts';
export { listConversations } from './transcript/list-conversations.ts';
export {
  mentionsFolder,
  type PastEntry,
  type PastStep,
  readConversation,
  readWords,
} from './transcript/read-conversation.ts';
export type { Stored } from './transcript/read-steps.ts';
export { readTranscript, type TranscriptEntry } from './transcript/read-transcript.ts';
export type { Setup } from './transport/transport.ts';
export type { Delivery, Target } from './turn/delivery.ts';
export type { Aside, TurnRequest } from './turn/request.ts';
export type { Review, Turn } from './turn/turn.ts';
export { describeSpending, type Spending, spentToday } from './usage/budget.ts';
export { describeSummary, shortCount } from './usage/describe-summary.ts';
export { fetchQuota } from './usage/fetch-quota.ts';
export { describeQuota, type QuotaReading, quotaFile, readQuota, runsOutAt } from './usage/quota.ts';
export { type Stats, summarise } from './usage/stats.ts';
export { agyIsOnWindows, type Guest, guestOf, pathForAgy, refuseInWsl } from './wsl/guest.ts';
