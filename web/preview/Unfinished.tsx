import type { JSX } from 'preact'
import type { LeftPath, WirePath } from '../../shared/files.ts'
import type { Applied, FailedPath } from '../../shared/plan.ts'
import type { App, SessionProps } from '../app.ts'
import { describeWrites } from '../redo/describe.ts'
import { text as restoreText } from '../redo/text.ts'
import { visibleName } from '../paths.ts'
import { common, describeReason, nameSome } from '../text/index.ts'
import { Button, Dialog, Notice } from '../ui/index.ts'
import { text } from './text.ts'

const LISTED_PATHS = 200

interface ExplainedPathsProps<Path> {
  label: string
  paths: Path[]
  explain(path: Path): string
}

function ExplainedPaths<Path extends WirePath>({ label, paths, explain }: ExplainedPathsProps<Path>): JSX.Element {
  return (
    <ul class="preview-failed" tabIndex={0} aria-label={label}>
      {paths.slice(0, LISTED_PATHS).map((path) => (
        <li>
          <code>{visibleName(path.path)}</code> {explain(path)}
        </li>
      ))}
      {paths.length > LISTED_PATHS && <li>{common.more(paths.length - LISTED_PATHS)}</li>}
    </ul>
  )
}

export function FailedPaths({ failed }: { failed: FailedPath[] }): JSX.Element {
  const title = restoreText.partial(failed.length)
  return (
    <Notice tone="error">
      <strong>{title}</strong>
      <ExplainedPaths label={title} paths={failed} explain={({ error }) => error} />
    </Notice>
  )
}

/** The two ways out of an unfinished restore. Each leads to its own preview. */
export function RecoverButtons({ app, session }: SessionProps): JSX.Element {
  return (
    <>
      <Button onClick={() => app.openPreview(session, { kind: 'roll-back' })}>{restoreText.rollBack}</Button>
      <Button variant="primary" onClick={() => app.openPreview(session, { kind: 'finish' })}>
        {restoreText.finish}
      </Button>
    </>
  )
}

export function PartialReport({ app, applied }: { app: App; applied: Applied }): JSX.Element {
  return (
    <Dialog title={text.partialTitle} subtitle={describeWrites(applied.restore)} onClose={() => app.closeDialog()}>
      <div class="dialog-body stacked">
        <FailedPaths failed={applied.failed} />
        <p class="muted">{text.partialAdvice}</p>
      </div>
      <div class="dialog-actions">
        <Button variant="ghost" onClick={() => app.closeDialog()}>
          {text.later}
        </Button>
        <RecoverButtons app={app} session={applied.session} />
      </div>
    </Dialog>
  )
}

/** Lists ticked paths that were not written, usually because an unticked path was in the way. */
export function BlockedReport({ app, blocked }: { app: App; blocked: LeftPath[] }): JSX.Element {
  const areInTheWay = blocked.every(({ reason, cause }) => reason === 'blocked' && !cause)
  return (
    <Dialog title={text.partialTitle} onClose={() => app.closeDialog()}>
      <div class="dialog-body">
        <Notice tone="warning">
          {areInTheWay ? `${text.blocked} ${nameSome(blocked)}` : text.leftAfterAll}
          {!areInTheWay && (
            <ExplainedPaths label={text.leftAfterAll} paths={blocked} explain={(path) => describeReason(path)} />
          )}
        </Notice>
      </div>
      <div class="dialog-actions">
        <Button onClick={() => app.closeDialog()}>{common.ok}</Button>
      </div>
    </Dialog>
  )
}
