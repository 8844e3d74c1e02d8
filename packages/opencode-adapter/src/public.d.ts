// The package's published types. The build copies this file, and the source is checked against it.
import type { LanguageModelV3, ProviderV3 } from '@ai-sdk/provider';
import type { AgyOptions } from '@opencode-agy/chat';
import type { Action, AgyErrorKind } from '@opencode-agy/engine';

/** agy as an AI SDK provider. It starts nothing until a model is called, and a bad option fails that call. */
export declare function createAgyProvider(options?: AgyOptions & AgyCallbacks): AgyProvider;

/** The failure behind an error that the AI SDK threw or streamed. Undefined if it is not one of this provider's. */
export declare function findAgyError(error: unknown): AgyError | undefined;

export interface AgyProvider extends ProviderV3 {
  (modelId: string): LanguageModelV3;
  /** Starts agy and one conversation now, so that the first call does not wait for them. */
  prewarm(modelId?: string): Promise<void>;
  /** Ends agy's processes. A script does not have to call it in order to exit. */
  close(): Promise<void>;
}

export interface AgyCallbacks {
  /** Decides about each step that is more than a look at the project. If it throws, the step is denied. */
  onPermission?: (request: AgyPermissionRequest) => AgyPermission | PromiseLike<AgyPermission>;
  /** Gives the chosen options, or free text, for each question. Undefined leaves them unanswered. */
  onQuestion?: (questions: AgyQuestion[]) => AgyAnswers | PromiseLike<AgyAnswers>;
}

/** agy goes on after a denial, and is told the `feedback`. */
export type AgyPermission = boolean | { allow: boolean; feedback?: string };

export interface AgyPermissionRequest {
  /** The step in one line, for a person to read. */
  title: string;
  action: Action;
  /** All that the step needs, under OpenCode's names, such as `edit`, `bash` and `external_directory`. */
  permissions: string[];
  /** agy's name for the tool, and its input. */
  tool: string;
  input: Record<string, unknown>;
  /** An edit's change, as a unified diff. */
  diff?: string;
  /** The role of the subagent whose step this is. */
  subagent?: string;
  /** Where agy works. */
  directory: string;
  /** The call's `providerOptions.agy.sessionId`. */
  sessionId?: string;
  /** Fires when agy no longer waits for the answer. */
  signal: AbortSignal;
}

export interface AgyQuestion {
  text: string;
  options: string[];
  /** More than one option may be chosen. */
  multiple: boolean;
}

export type AgyAnswers = string[][] | undefined;

/** `providerMetadata.agy` of a finished call. */
export type AgyMetadata = {
  conversationId?: string;
  account?: string;
  /** The full id of the model that ran. */
  model?: string;
  /** An estimate. Missing on a subscription, and when the price is not known. */
  costUsd?: number;
};

export interface AgyError extends Error {
  readonly name: 'AgyError';
  readonly kind: AgyErrorKind;
  /** The message in parts: what happened, what to do about it, and agy's own words. */
  readonly what: string;
  readonly fix?: string;
  readonly detail?: string;
  /** When a spent quota or a limit lifts, in epoch milliseconds. */
  readonly resetsAt?: number;
  /** Set when Google answered, and refused. */
  readonly httpStatus?: number;
}
