import { common, describeRefusal } from '../../text/index.ts'
import { useRequest } from '../../ui/index.ts'
import type { ReviewProps } from '../props.ts'
import { fetchPatch, patchAsText, patchName, pathsToPatch, type Patch } from './patch.ts'
import { readingText as text } from './text.ts'

/** How long the browser gets to start a download. */
const URL_LIFE_MS = 60_000

/** Each way of handing a patch over returns what to say afterwards. */
type Deliver = (patch: Patch, name: string) => Promise<string> | string

async function copy(patch: Patch): Promise<string> {
  const patchText = patchAsText(patch)
  if (patchText === undefined) return text.notText
  try {
    await navigator.clipboard.writeText(patchText)
    return text.copied(patch.files)
  } catch {
    // A page that is served over plain HTTP to another machine has no clipboard.
    return text.noClipboard
  }
}

function download({ bytes, files }: Patch, name: string): string {
  const href = URL.createObjectURL(new Blob([bytes], { type: 'text/x-patch' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS)
  return text.downloaded(files)
}

export interface PatchActions {
  copy(): void
  download(): void
  /** How the last one went. */
  outcome: string | undefined
}

/** The ways to take all the listed files elsewhere, as one patch. */
export function usePatchActions(review: ReviewProps): PatchActions {
  const request = useRequest<string>([review.files])

  function take(deliver: Deliver): void {
    const paths = review.isPart ? pathsToPatch(review.files) : undefined
    void request.run(async (signal) => {
      // To the host, no paths means all of them.
      if (paths?.length === 0) return text.emptyPatch
      const patch = await fetchPatch(review, { ...review.span, paths }, signal)
      const missing = [
        ...(patch.withheld > 0 ? [text.withheld(patch.withheld)] : []),
        ...(patch.isCut ? [text.cut] : []),
      ]
      if (patch.files === 0) return missing.join(' ') || text.emptyPatch
      return [await deliver(patch, patchName(review.labels)), ...missing].join(' ')
    })
  }

  const settled = request.refusal ? describeRefusal(request.refusal) : request.value
  return {
    copy: () => take(copy),
    download: () => take(download),
    outcome: request.isLoading ? common.loading : settled,
  }
}
