import type { JSX } from 'preact'
import type { WirePath } from '../../shared/files.ts'
import type { Applied, FailedPath } from '../../shared/plan.ts'
import type { SessionProps } from '../app.ts'
import type { Controller } from '../controller.ts'
import { describeWrites } from '../redo/describe.ts'
import { text as restoreText } from '../redo/text.ts'
import { visibleName } from '../paths.ts'
import { common } from '../text/index.ts'
import { Button, Dialog, Notice } from '../ui/index.ts'
import { nameSome } from './Notices.tsx'
import { text } from './text.ts'

const LISTED_PATHS = 200

/** The paths that a restore could not write, each with its cause. */
export function FailedPaths({ failed }: { failed: FailedPath[] }): JSX.Element {
  return (
    <Notice tone="error">
      <strong>{restoreText.partial(failed.length)}</strong>
      <ul class="preview-failed" tabIndex={0} aria-label={restoreText.partial(failed.length)}>
        {failed.slice(0, LISTED_PATHS).map(({ path, error }) => (
          <li>
            <code>{visibleName(path)}</code> {error}
          </li>
        ))}
        {failed.length > LISTED_PATHS && <li>{common.more(failed.length - LISTED_PATHS)}</li>}
      </ul>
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

export function PartialReport({ app, applied }: { app: Controller; applied: Applied }): JSX.Element {
  return (
    <Dialog title={text.partialTitle} subtitle={describeWrites(applied.restore)} onClose={() => app.closeDialog()}>
      <div class="dialog-body preview-partial">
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

/** A ticked path cannot be written while an unticked one needs its place, as a file does inside a folder. */
export function BlockedReport({ app, blocked }: { app: Controller; blocked: WirePath[] }): JSX.Element {
  return (
    <Dialog title={text.partialTitle} onClose={() => app.closeDialog()}>
      <div class="dialog-body">
        <Notice tone="warning">
          {text.blocked} {nameSome(blocked)}
        </Notice>
      </div>
      <div class="dialog-actions">
        <Button onClick={() => app.closeDialog()}>{common.ok}</Button>
      </div>
    </Dialog>
  )
}
