import { LRUCache } from 'lru-cache'
import type { FileState } from '../../../shared/files.ts'
import { fromBase64 } from '../../base64.ts'
import type { Host } from '../../host.ts'
import { unwrap } from '../../request.ts'

/** Content is fetched in pages that are small enough to decode without holding up the browser. */
const PAGE_BYTES = 1024 * 1024
const CACHE_BYTES = 32 * 1024 * 1024

export type Bytes = Uint8Array<ArrayBuffer>

/** Reads stored content. An id always names the same bytes, so recent ones are kept. */
export class ContentReader {
  readonly #cache = new LRUCache<string, Bytes>({ maxSize: CACHE_BYTES, sizeCalculation: (bytes) => bytes.length })

  constructor(
    private readonly host: Host,
    private readonly session: string,
  ) {}

  /** Reads a file's bytes. A link, a directory or an absent path has none. */
  async read(state: FileState, signal: AbortSignal): Promise<Bytes> {
    if (state.kind !== 'file' || state.size === 0) return new Uint8Array()
    const { content, size } = state
    const cached = this.#cache.get(content)
    if (cached) return cached

    const bytes = new Uint8Array(size)
    for (let offset = 0; offset < bytes.length;) {
      const request = { session: this.session, content, offset, length: Math.min(PAGE_BYTES, bytes.length - offset) }
      const page = fromBase64(unwrap(await this.host.call('content', request, signal)).base64)
      if (page.length === 0) throw new Error(`The content ended after ${offset} of ${size} bytes.`)
      bytes.set(page, offset)
      offset += page.length
    }
    this.#cache.set(content, bytes)
    return bytes
  }
}
