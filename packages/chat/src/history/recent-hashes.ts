import { LRUCache } from 'lru-cache';

type Piece = string | Uint8Array;

interface Known {
  pieces: Piece[];
  hash: string;
}

/** Below this, hashing is as quick as looking up. */
const smallestBytes = 1024;
const mostBytes = 256 * 1024 * 1024;
const keptMs = 600_000;

/** A client sends its whole chat on every turn. This spares hashing the large messages again. */
export class RecentHashes {
  private readonly known = new LRUCache<Piece, Known>({ maxSize: mostBytes });
  private forgetting?: NodeJS.Timeout;

  get(pieces: Piece[], compute: () => string): string {
    const largest = pieces.reduce((a, b) => (b.length > a.length ? b : a), '');
    if (largest.length < smallestBytes) return compute();
    const known = this.known.get(largest);
    if (known?.pieces.length === pieces.length && known.pieces.every((piece, place) => piece === pieces[place]))
      return known.hash;
    const hash = compute();
    this.known.set(largest, { pieces, hash }, { size: pieces.reduce((sum, piece) => sum + piece.length, 0) });
    this.forgetting = this.forgetting?.refresh() ?? setTimeout(() => this.known.clear(), keptMs).unref();
    return hash;
  }
}
