import type { JSX } from 'preact'
import { describeLooseEnd } from '../../shared/loose-ends.ts'
import type { GitOutlook, Plan } from '../../shared/plan.ts'
import { describeGitStatus, describeHeadSince, gitText } from '../../shared/text/git.ts'
import { visibleName } from '../paths.ts'
import type { SelectionModel } from '../review/selection.ts'
import { formatTime } from '../text/index.ts'
import { Checkbox, Command, Notice } from '../ui/index.ts'
import type { PreviewModel, Shown } from './model.ts'
import { text } from './text.ts'

/** How Git has moved since the point, and how it will see the files that are ticked. */
export function GitNotice({
  model,
  shown: { plan, selection },
}: {
  model: PreviewModel
  shown: Shown
}): JSX.Element | null {
  if (model.action === 'restore') return null
  if (plan.repository) return <RepositoryOffer model={model} offer={plan.repository} />
  // If the folder holds another project, comparing its HEAD with the point's would mean nothing.
  if (!plan.git || plan.otherProject) return null
  const { from, to, realign } = plan.git
  if (to.state === 'none') {
    return (
      <Notice tone="warning">
        <strong>{gitText.gone}</strong> {gitText.onlyFiles}
      </Notice>
    )
  }
  if (to.state === 'unknown') return <Notice>{gitText.unreadable}</Notice>
  const isOtherBranch = from.branch !== undefined && from.branch !== to.branch
  const outlook = (
    <>
      {describeHeadSince(plan.git)} {describeStatus(plan.git, selection)}{' '}
      {realign && (
        <>
          {gitText.realign} <Command line={realign} />
        </>
      )}
    </>
  )
  if (isOtherBranch) return <Notice tone="warning">{outlook}</Notice>
  // On the same branch there is nothing to decide, and the banner says this again afterwards.
  return (
    <Notice>
      <details>
        <summary>{text.gitStays}</summary>
        {outlook}
      </details>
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
        <strong>{gitText.gone}</strong> {isWanted ? gitText.comesBack : gitText.held} {replaces && gitText.replaces}
      </p>
      <Checkbox
        label={gitText.bringBack(formatTime(at))}
        checked={isWanted}
        onChange={(wanted) => (model.wantsRepository.value = wanted)}
      />
    </Notice>
  )
}

function describeStatus(git: GitOutlook<number[]>, selection: SelectionModel): string {
  const ticked = (files: number[]): number => files.filter((index) => selection.tick(index) !== 'off').length
  const counts = { modified: ticked(git.modified), deleted: ticked(git.deleted), untracked: ticked(git.untracked) }
  return describeGitStatus(counts, 'planned')
}
