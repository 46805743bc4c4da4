import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from 'diff'

export interface PatchRequest {
  path: string
  /** Undefined where there is no file. */
  before: Uint8Array | undefined
  after: Uint8Array | undefined
}

const TIMEOUT_MS = 3000

/** One file's change as a unified diff. Undefined if no line changes, or if the diff takes too long to find. */
export function writePatch({ path, before, after }: PatchRequest): string | undefined {
  const [old, next] = [before, after].map((bytes) => new TextDecoder().decode(bytes)) as [string, string]
  const names = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'] as const
  const patch = structuredPatch(...names, old, next, undefined, undefined, { context: 3, timeout: TIMEOUT_MS })
  return patch?.hunks.length ? formatPatch(patch, FILE_HEADERS_ONLY) : undefined
}
