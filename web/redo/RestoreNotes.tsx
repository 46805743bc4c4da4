import type { JSX } from 'preact'
import type { Restore } from '../../shared/plan.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { App } from '../app.ts'
import { Answer } from '../chat/CommandCard.tsx'
import { visibleName } from '../paths.ts'
import { withoutSideFiles } from '../review/database.ts'
import { describeReason, nameSome } from '../text/index.ts'
import { Link } from '../ui/index.ts'
import { isFileRestore } from './describe.ts'
import { text } from './text.ts'

interface RestoreNotesProps {
  app: App
  restore: Restore
  timeline: Timeline
}

/** What the user must know of a restore beyond its counts. A typed command has shown them no preview. */
export function RestoreNotes({ app, restore, timeline }: RestoreNotesProps): JSX.Element {
  const { replaced, replacedCount, conflicted, conflictedCount, gone, goneCount, source, target, git } = restore
  const { session } = timeline
  const withRepository = restore.withRepository && !restore.failed.some(({ path }) => path === '.git')
  const sourceRuns = timeline.running.some((work) => work.session === source && work.kind !== 'job')
  // A later turn may have committed or switched.
  const isLatest = timeline.turns.every(({ at }) => at < restore.at)
  const lacksRepository = git?.to.state === 'none' && !withRepository && isLatest
  const typed = app.carriedAnswer.value
  const preview = (point: string): void =>
    app.openPreview(session, { kind: 'rewind', target: point }, { mode: 'files', withRepository: true })
  const overwrite = (point: string): void =>
    app.openPreview(session, { kind: 'rewind', target: point, paths: conflicted, keepMine: false }, { mode: 'files' })
  return (
    <>
      {typed?.restore === restore.id && (
        <div class="banner-note">
          <Answer answer={typed.text} />
        </div>
      )}
      {/* To restore a file is to ask for just that, and its preview has named any edit that it overwrites. */}
      {replacedCount > 0 && !isFileRestore(restore) && (
        <span class="banner-note warn">
          {text.replaced(text.whose[restore.replacedWhose ?? 'yours'], nameSome(replaced, replacedCount))}
        </span>
      )}
      {restore.newerRows && <span class="banner-note warn">{text.newerRows(nameSome(restore.newerRows))}</span>}
      {conflicted && (
        <span class="banner-note warn">
          {(restore.kind === 'redo' ? text.notRedone : text.conflicted)(nameSome(conflicted, conflictedCount))}{' '}
          {target && restore.subject?.kind === 'rewind' && (
            <Link onClick={() => overwrite(target)}>{text.overwrite}</Link>
          )}
        </span>
      )}
      {gone && <span class="banner-note warn">{text.gone(nameSome(gone, goneCount))}</span>}
      {restore.leftCount > 0 && <LeftNote restore={restore} />}
      {sourceRuns && <span class="banner-note warn">{text.sourceRuns}</span>}
      {withRepository && (
        <span class="banner-note">
          {text.repositoryBack} {restore.replacedRepository && text.repositoryReplaced}
        </span>
      )}
      {lacksRepository && (
        <span class="banner-note warn">
          {text.commitsGone} {target && <Link onClick={() => preview(target)}>{text.lookForCopy}</Link>}
        </span>
      )}
    </>
  )
}

function LeftNote({ restore: { left, leftCount } }: { restore: Restore }): JSX.Element {
  const named = withoutSideFiles(left)
  const count = leftCount - (left.length - named.length)
  const reasons = named.map((path) => `${visibleName(path.path)}: ${describeReason(path)}`)
  return (
    <span class="banner-note" title={reasons.join('\n')}>
      {text.left(nameSome(named, count))}
    </span>
  )
}
