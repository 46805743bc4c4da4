import type { JSX } from 'preact'
import { visibleName } from '../paths.ts'
import { nameSome } from '../text/index.ts'
import { Icon, Segmented } from '../ui/index.ts'
import { yoursOf, type Yours } from './consequences.ts'
import type { PreviewModel, Shown } from './model.ts'
import { text } from './text.ts'

/**
 * Asks whether to keep the user's changes. If there are none, both answers give the same files, so nothing is asked.
 */
export function KeepMine({ model, shown }: { model: PreviewModel; shown: Shown }): JSX.Element | null {
  const request = model.request.value
  const { plan, selection } = shown
  if (!('keepMine' in request) || (request.keepMine && plan.yours.length === 0)) return null
  const yours = yoursOf(selection, plan.whileJobs, request.claim)
  const warns = yours.replaced.length > 0
  return (
    <div class={warns ? 'notice warning preview-keep' : 'notice preview-keep'}>
      <Icon name={warns ? 'warning' : 'shield'} />
      <div>{request.keepMine ? describeKeeping(yours) : describeExact(yours)}</div>
      <Segmented
        label={text.keepLabel}
        value={request.keepMine ? 'keep' : 'exact'}
        options={[
          { value: 'keep', label: text.keepMine },
          { value: 'exact', label: text.exact },
        ]}
        onChange={(choice) => model.setKeepMine(choice === 'keep')}
      />
    </div>
  )
}

/** Describes Keep my changes. In this mode, a change of the user's is replaced only if they chose that. */
function describeKeeping({ replaced, kept }: Yours): string {
  if (replaced.length > 0) return text.chosenReplaced(nameSome(replaced))
  const clauses = [
    kept.outside > 0 && text.changedOutside(kept.outside),
    ...[...kept.byJob].map(([job, count]) => text.changedWhile(count, visibleName(job))),
    kept.unknown > 0 && text.changedByUnknown(kept.unknown),
  ].filter((clause) => clause !== false)
  return text.allKept(clauses)
}

function describeExact({ replaced, replacesUnknown }: Yours): string {
  if (replaced.length === 0) return text.nothingOutside
  return (replacesUnknown ? text.maybeReplaced : text.someReplaced)(replaced.length)
}
