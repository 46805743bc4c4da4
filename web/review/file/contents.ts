import type { FileState } from '../../../shared/files.ts'
import type { Bytes, ContentReader } from './reader.ts'
import type { CompareRequest, CompareResult } from '../diff/compare.ts'
import { contentOf, type Sides } from '../entries.ts'

export type View = 'source' | 'cells' | 'pictures' | 'overlay' | 'pages'

export type Contents =
  | CompareResult
  /** No bytes differ, or neither side has any. */
  | { kind: 'none' }
  | { kind: 'too-large' }
  | { kind: 'rendered'; before: Bytes; after: Bytes }

export interface ContentsRequest {
  sides: Sides
  rendered: boolean
  encoding: string | undefined
}

export interface ContentsTools {
  reader: Pick<ContentReader, 'read'>
  compare(request: CompareRequest, signal: AbortSignal): Promise<CompareResult>
}

/** A larger file is not shown as text. The engine stops counting lines at the same size. */
const MAX_TEXT_BYTES = 8 * 1024 * 1024
const MAX_RENDERED_BYTES = 24 * 1024 * 1024

export const SVG = 'image/svg+xml'
const IMAGE_TYPES = new Map([
  ...['png', 'apng', 'jpeg', 'gif', 'webp', 'avif', 'bmp'].map((name) => [name, `image/${name}`] as const),
  ['jpg', 'image/jpeg'],
  ['ico', 'image/x-icon'],
  ['svg', SVG],
])

export const imageType = (path: string): string | undefined =>
  IMAGE_TYPES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '')

export const sizeOf = (state: FileState): number => (state.kind === 'file' ? state.size : 0)

/** The ways in which a file can be shown, the default first. */
export function viewsOf(path: string, { before, after }: Sides): [View, ...View[]] {
  const type = imageType(path)
  const differs = contentOf(before) !== contentOf(after)
  const isNotebook = /\.ipynb$/i.test(path) && Math.max(sizeOf(before), sizeOf(after)) <= MAX_RENDERED_BYTES
  if (differs && isNotebook) return ['cells', 'source']
  if (!type) return differs && /\.html?$/i.test(path) ? ['source', 'pages'] : ['source']
  const views: [View, ...View[]] = ['pictures']
  if (differs && sizeOf(before) > 0 && sizeOf(after) > 0) views.push('overlay')
  if (differs && type === SVG) views.push('source')
  return views
}

export async function loadContents(
  { sides, rendered, encoding }: ContentsRequest,
  { reader, compare }: ContentsTools,
  signal: AbortSignal,
): Promise<Contents> {
  const largest = Math.max(sizeOf(sides.before), sizeOf(sides.after))
  if (largest === 0 || (!rendered && contentOf(sides.before) === contentOf(sides.after))) return { kind: 'none' }
  if (largest > (rendered ? MAX_RENDERED_BYTES : MAX_TEXT_BYTES)) return { kind: 'too-large' }

  // What the engine calls binary is read too, because that includes UTF-16 text.
  const [before, after] = await Promise.all([reader.read(sides.before, signal), reader.read(sides.after, signal)])
  return rendered ? { kind: 'rendered', before, after } : compare({ before, after, encoding }, signal)
}
