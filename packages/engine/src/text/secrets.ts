/** One plain word, so that a command or a path that held a key still reads as the same command or path. */
const mask = 'API_KEY_REMOVED';
/** Anything shorter is a placeholder for a proxy, and would match ordinary words. */
const shortestKey = 8;

// For the whole process: a key is as secret in one chat's output as in another's.
const keys = new Set<string>();

/** From now on this key is masked in all that we show or store. */
export function keepSecret(key: string | undefined): void {
  if (key && key.length >= shortestKey) keys.add(key);
}

/** A string, or plain data, with every known key masked. What holds no key is returned as it is, and not copied. */
export function withoutKeys<T>(value: T): T {
  if (keys.size === 0) return value;
  if (typeof value === 'string') return [...keys].reduce<string>((text, key) => text.replaceAll(key, mask), value) as T;
  if (!isPlainData(value)) return value;
  const entries = Object.entries(value);
  const masked = entries.map(([name, item]) => [withoutKeys(name), withoutKeys(item)] as const);
  if (masked.every(([name, item], index) => name === entries[index]?.[0] && item === entries[index][1])) return value;
  return (Array.isArray(value) ? masked.map(([, item]) => item) : Object.fromEntries(masked)) as T;
}

/** For an error, which may repeat a key that was pasted in the wrong place: Google's two forms, and most proxies'. */
export const withoutAnyKey = (text: string): string =>
  withoutKeys(text).replace(/\b(AIza[\w-]{6,}|AQ\.[\w-]{20,}|sk-[\w-]{20,})/g, mask);

/**
 * Wraps `emit` so that no event carries a key, even one that is split between chunks of text or thought. The end of a
 * chunk that could begin a key is held back until the next event.
 */
export function maskingKeys<Event extends { type: string }>(emit: (event: Event) => void): (event: Event) => void {
  let held: (Event & { text: string }) | undefined;
  return (event) => {
    if (keys.size === 0) return emit(event);
    const before = held;
    held = undefined;
    if (before && before.type !== event.type) emit(before);
    // The caller runs this tool, and would write the mask into the user's files.
    if (event.type === 'tool') return emit(event);
    if (!isChunk(event)) return emit(withoutKeys(event));
    const text = withoutKeys((before?.type === event.type ? before.text : '') + event.text);
    const safe = text.length - possibleKeyStart(text);
    if (safe < text.length) held = { ...event, text: text.slice(safe) };
    if (safe > 0) emit({ ...event, text: text.slice(0, safe) });
  };
}

const isChunk = <Event extends { type: string }>(event: Event): event is Event & { text: string } =>
  event.type === 'text' || event.type === 'thought';

const isPlainData = (value: unknown): value is object =>
  Array.isArray(value) ||
  (typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype);

/** The length of the longest end of `text` that a key starts with. */
function possibleKeyStart(text: string): number {
  let longest = 0;
  for (const key of keys) {
    for (let length = Math.min(key.length - 1, text.length); length > longest; length--) {
      if (text.endsWith(key.slice(0, length))) longest = length;
    }
  }
  return longest;
}
