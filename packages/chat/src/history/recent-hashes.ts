import { LRUCache } from 'lru-cache';

type Piece = string | Uint8Array;

interface Known {
  /** Bytes are copies, because a caller can fill its buffer with something else. */
  pieces: Piece[];
  hash: string;
}

/** What an entry takes beside its text. */
const entryBytes = 400;
/** V8 files a longer key under its length alone, so texts that were cut to one size would all be compared. */
const longestKey = 16_383;
const mostBytes = 256 * 1024 * 1024;
const keptMs = 600_000;

/** A client sends its whole chat on every turn. Comparing a message is many times quicker than hashing it again. */
export class RecentHashes {
  private readonly known = new LRUCache<string, Known>({ maxSize: mostBytes });
  private forgetting?: NodeJS.Timeout;

  get(pieces: Piece[], compute: () => string): string {
    const largest = pieces.reduce((a, b) => (b.length > a.length ? b : a), '');
    const key = typeof largest === 'string' && largest.length <= longestKey ? largest : sampleOf(largest);
    const known = this.known.get(key);
    if (known?.pieces.length === pieces.length && pieces.every((piece, place) => isSame(piece, known.pieces[place])))
      return known.hash;
    const hash = compute();
    const size = pieces.reduce((sum, piece) => sum + piece.length, entryBytes);
    // A chat is read from its start, so in one that does not fit each message would push out the next to be needed.
    if (this.known.calculatedSize + size > mostBytes) return hash;
    this.known.set(key, { pieces: pieces.map(copyOf), hash }, { size });
    this.forgetting = this.forgetting?.refresh() ?? setTimeout(() => this.known.clear(), keptMs).unref();
    return hash;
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
