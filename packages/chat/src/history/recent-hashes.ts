import { LRUCache } from 'lru-cache';

type Piece = string | Uint8Array;

interface Known {
  /** Bytes are copies, because a caller can fill its buffer with something else. */
  pieces: Piece[];
  hash: string;
}

/** Short messages are kept by number, since a busy process would gather a great many within `mostBytes`. */
const shortBytes = 1024;
const mostShort = 2000;
/** V8 files a longer key under its length alone, so texts that were cut to one size would all be compared. */
const longestKey = 16_383;
const mostBytes = 256 * 1024 * 1024;
const keptMs = 600_000;

/** A client sends its whole chat on every turn. Comparing a message is many times quicker than hashing it again. */
export class RecentHashes {
  private readonly short = new LRUCache<string, Known>({ max: mostShort });
  private readonly long = new LRUCache<string, Known>({ maxSize: mostBytes });
  private forgetting?: NodeJS.Timeout;

  get(pieces: Piece[], compute: () => string): string {
    const largest = pieces.reduce((a, b) => (b.length > a.length ? b : a), '');
    const key = typeof largest === 'string' && largest.length <= longestKey ? largest : sampleOf(largest);
    const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
    const cache = size < shortBytes ? this.short : this.long;
    const known = cache.get(key);
    if (known?.pieces.length === pieces.length && pieces.every((piece, place) => isSame(piece, known.pieces[place])))
      return known.hash;
    const hash = compute();
    // A chat is read from its start, so in one that does not fit each message would push out the next to be needed.
    if (cache.calculatedSize + size > mostBytes) return hash;
    cache.set(key, { pieces: pieces.map(copyOf), hash }, cache === this.long ? { size } : {});
    this.forgetting = this.forgetting?.refresh() ?? setTimeout(() => this.forget(), keptMs).unref();
    return hash;
  }

  private forget(): void {
    this.short.clear();
    this.long.clear();
  }
}

const copyOf = (piece: Piece): Piece => (typeof piece === 'string' ? piece : new Uint8Array(piece));

const isSame = (piece: Piece, known: Piece | undefined): boolean =>
  typeof piece === 'string' ? piece === known : known instanceof Uint8Array && Buffer.compare(piece, known) === 0;

/** Enough to find a likely match. */
function sampleOf(piece: Piece): string {
  const part = (start: number): Piece => piece.slice(start, start + 32);
  return `${piece.length} ${part(0)} ${part(piece.length >> 1)} ${part(Math.max(0, piece.length - 32))}`;
}
