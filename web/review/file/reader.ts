import type { FileState } from '../../../shared/files.ts'
import type { Host } from '../../app.ts'
import { unwrap } from '../../request.ts'

/** Small enough that decoding one never holds up the page. */
const PAGE_BYTES = 1024 * 1024
const CACHE_BYTES = 32 * 1024 * 1024

export type Bytes = Uint8Array<ArrayBuffer>

/** Reads stored content. An id always names the same bytes, so recent ones are kept. */
export class ContentReader {
  readonly #host: Host
  readonly #session: string
  /** Oldest first. */
  readonly #cache = new Map<string, Bytes>()
  #cachedBytes = 0

  constructor(host: Host, session: string) {
    this.#host = host
    this.#session = session
  }

  /** A file's bytes, or its first `limit`. Anything but a file has none. */
  async read(state: FileState, signal: AbortSignal, limit = Infinity): Promise<Bytes> {
    if (state.kind !== 'file') return new Uint8Array()
    const { content, size } = state
    const cached = this.#cache.get(content)
    if (cached) return cached.subarray(0, Math.min(size, limit))

    const bytes = new Uint8Array(Math.min(size, limit))
    for (let offset = 0; offset < bytes.length;) {
      const request = { session: this.#session, content, offset, length: Math.min(PAGE_BYTES, bytes.length - offset) }
      const page = atob(unwrap(await this.#host.call('content', request, signal)).base64)
      if (!page) throw new Error(`The content ended after ${offset} of ${size} bytes.`)
      for (let index = 0; index < page.length; index++) bytes[offset++] = page.charCodeAt(index)
    }
    if (bytes.length === size) this.#keep(content, bytes)
    return bytes
  }

  #keep(content: string, bytes: Bytes): void {
    if (!this.#cache.has(content)) this.#cachedBytes += bytes.length
    this.#cache.set(content, bytes)
    for (const [oldest, { length }] of this.#cache) {
      if (this.#cachedBytes <= CACHE_BYTES) break
      this.#cache.delete(oldest)
      this.#cachedBytes -= length
    }
  }
}
