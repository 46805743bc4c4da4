import type { JSX } from 'preact'
import { describeLooseEnd } from '../../shared/loose-ends.ts'
import type { GitOutlook, Plan } from '../../shared/plan.ts'
import { visibleName } from '../paths.ts'
import type { SelectionModel } from '../review/selection.ts'
import { describeHead, formatTime } from '../text/index.ts'
import { Checkbox, Command, Notice } from '../ui/index.ts'
import type { PreviewModel, Shown } from './model.ts'
import { gitText as text } from './git-text.ts'

const STATUSES = ['modified', 'deleted', 'untracked'] as const

/** How Git has moved since the point, and how it will see the files that are ticked. */
export function GitNotice({
  model,
  shown: { plan, selection },
}: {
  model: PreviewModel
  shown: Shown
}): JSX.Element | null {
  if (plan.repository) return <RepositoryOffer model={model} offer={plan.repository} />
  // If the folder holds another project, comparing its HEAD with the point's would mean nothing.
  if (!plan.git || plan.otherProject) return null
  const { from, to, realign } = plan.git
  if (to.state === 'none') {
    return (
      <Notice tone="warning">
        <strong>{text.gone}</strong> {text.onlyFiles}
      </Notice>
    )
  }
  if (to.state === 'unknown') return <Notice>{text.unreadable}</Notice>
  const isOtherBranch = from.branch !== undefined && from.branch !== to.branch
  return (
    <Notice tone={isOtherBranch ? 'warning' : 'info'}>
      {from.state === 'known' ? text.moved(describeHead(from), describeHead(to)) : text[from.state](describeHead(to))}{' '}
      {describeStatus(plan.git, selection)}{' '}
      {realign && (
        <>
          {text.realign} <Command line={realign} />
        </>
      )}
    </Notice>
  )
}

/** What stays behind the restore. */
export function LooseEnds({ shown: { plan, selection } }: { shown: Shown }): JSX.Element | null {
  const takesPointSide = (path: string): boolean => {
    const index = plan.files.findIndex((file) => file.path === path)
    return index >= 0 && selection.tick(index) !== 'off' && (plan.files[index]!.kept ?? selection.isExact(index))
  }
  const ends = plan.looseEnds?.filter(({ kind, path }) => kind !== 'ignore-rules' || !takesPointSide(path))
  if (!ends?.length) return null
  return (
    <Notice>
      {ends
        .map((end) => describeLooseEnd(end, visibleName))
        .map(({ text: sentence, command }) => (
          <p>
            {sentence} {command && <Command line={command} />}
          </p>
        ))}
    </Notice>
  )
}

function RepositoryOffer({
  model,
  offer: { at, replaces },
}: {
  model: PreviewModel
  offer: NonNullable<Plan['repository']>
}): JSX.Element {
  const isWanted = model.wantsRepository.value
  return (
    <Notice tone={isWanted ? 'info' : 'warning'}>
      <p>
        <strong>{text.gone}</strong> {isWanted ? text.comesBack : text.held} {replaces && text.replaces}
      </p>
      <Checkbox
        label={text.bringBack(formatTime(at))}
        checked={isWanted}
        onChange={(wanted) => (model.wantsRepository.value = wanted)}
      />
    </Notice>
  )
}

function describeStatus(git: GitOutlook<number[]>, selection: SelectionModel): string {
  const counts = STATUSES.flatMap((status) => {
    const count = git[status].filter((index) => selection.tick(index) !== 'off').length
    return count > 0 ? text.statuses[status](count) : []
  })
  return counts.length > 0 ? text.status(counts) : text.cleanStatus
}
