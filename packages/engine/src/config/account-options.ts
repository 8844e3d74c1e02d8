// The build copies this type into the published ones.

export interface AccountOptions {
  auth: 'login' | 'api-key' | 'enterprise' | 'business';
  apiKeyEnv?: string;
  baseUrl?: string;
  /** Where the Gemini Enterprise licence of a `business` account is. */
  project?: string;
  location?: string;
  tools?: 'agy' | 'both' | 'opencode';
  automation?: boolean;
  dailyBudgetUsd?: number;
}
