import type { JSX } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { Request } from '../../request.ts'
import { common, describeRefusal } from '../../text/index.ts'
import { IconButton } from '../../ui/index.ts'
import type { ReviewProps, Span } from '../props.ts'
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

/** Copy and Download, and a line that says how it went. */
export function PatchButtons({ review, span }: { review: ReviewProps; span: Span }): JSX.Element {
  const [request] = useState(() => new Request<string>())
  useLayoutEffect(() => () => request.cancel(), [review.files])

  function take(deliver: Deliver): void {
    const paths = review.isPart ? pathsToPatch(review.files) : undefined
    void request.run(async (signal) => {
      // To the host, no paths means all of them.
      if (paths?.length === 0) return text.emptyPatch
      const patch = await fetchPatch(review, { from: span.from, to: span.to, paths }, signal)
      const missing = [
        ...(patch.withheld > 0 ? [text.withheld(patch.withheld)] : []),
        ...(patch.isCut ? [text.cut] : []),
      ]
      if (patch.files === 0) return missing.join(' ') || text.emptyPatch
      return [await deliver(patch, patchName(review.labels)), ...missing].join(' ')
    })
  }

  const state = request.state.value
  return (
    <>
      <IconButton icon="copy" label={text.copyPatch} onClick={() => take(copy)} />
      <IconButton icon="download" label={text.downloadPatch} onClick={() => take(download)} />
      <p class="review-outcome" aria-live="polite">
        {state?.status === 'loading' && common.loading}
        {state?.status === 'refused' ? describeRefusal(state.refusal) : request.value}
      </p>
    </>
  )
}
