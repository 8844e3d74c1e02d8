export const exitCodes = { failed: 1, badInput: 2, noAgy: 3, signedOut: 4, limited: 5, cancelled: 130 };
