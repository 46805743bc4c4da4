import type { FileChange, FileState, WirePath } from '../../../shared/files.ts'
import type * as history from '../../../shared/history.ts'
import { fromBase64 } from '../../base64.ts'
import { wirePath } from '../../paths.ts'
import { unwrap } from '../../request.ts'
import type { Bytes } from '../file/reader.ts'
import type { ReviewProps, Span } from '../props.ts'

export type Patch = Omit<history.Patch, 'base64'> & { bytes: Bytes }

const hasBytes = ({ kind }: FileState): boolean => kind === 'file' || kind === 'link'

/** A folder has no lines of its own, and naming it would bring in the files below it that are not listed. */
export const pathsToPatch = (files: readonly FileChange[]): WirePath[] =>
  files.filter(({ before, after }) => hasBytes(before) || hasBytes(after)).map(wirePath)

export async function fetchPatch(
  { app, session }: Pick<ReviewProps, 'app' | 'session'>,
  request: Span & { paths?: WirePath[] },
  signal: AbortSignal,
): Promise<Patch> {
  const { base64, ...facts } = unwrap(await app.host.call('patch', { session, ...request, isList: true }, signal))
  return { bytes: fromBase64(base64), ...facts }
}

/** Returns undefined if the patch is not UTF-8, because the clipboard would alter it and it would no longer apply. */
export function patchAsText({ bytes }: Patch): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** A file name such as `before-turn-3_after-turn-3.patch`. */
export function patchName({ before, after }: ReviewProps['labels']): string {
  const slug = (label: string): string => (label.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('-').slice(0, 40)
  return `${slug(before)}_${slug(after)}.patch`
}
