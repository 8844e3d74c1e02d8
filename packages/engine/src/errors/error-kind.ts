// The build copies this type into the published ones.

export type AgyErrorKind =
  | 'missing-binary'
  | 'outdated'
  | 'signed-out'
  | 'quota'
  | 'rate-limit'
  | 'capacity'
  | 'network'
  | 'region'
  | 'suspended'
  /** Google does not admit the account, for now or for good. Signing in again does not help. */
  | 'ineligible'
  /** Google refused this one request, for its content or its size. It says nothing about the service. */
  | 'refused'
  | 'unknown-model'
  | 'timeout'
  | 'crash'
  | 'protocol'
  /** agy reported a failure of no known kind. */
  | 'failed'
  /** agy no longer has the conversation that we asked for. */
  | 'conversation-lost'
  /** An option, an account or the message itself cannot be used. */
  | 'bad-input'
  /** The answer does not fit the caller's JSON schema. */
  | 'bad-output'
  /** A permission, plan mode or the account's `automation` setting forbids it. */
  | 'forbidden'
  /** Our own limiter refused: a cap, a full queue or an open breaker. */
  | 'limited';
