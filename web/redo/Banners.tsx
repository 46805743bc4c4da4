import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Restore } from '../../shared/plan.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { visibleName } from '../paths.ts'
import { withoutSideFiles } from '../review/database.ts'
import { common, describeProgress, describeReason, nameSome } from '../text/index.ts'
import { addStyles, Button, Icon, IconButton, ProgressBar, Tooltip, type IconName } from '../ui/index.ts'
import css from './banners.css?inline'
import { describeRestore, describeWrites } from './describe.ts'
import { dismiss, isDismissed } from './dismissed.ts'
import { text } from './text.ts'

addStyles(css)

/** Work that ends sooner would only make the composer jump. */
const PROGRESS_DELAY_MS = 800

/** The most pressing thing to say above the composer. It comes from the store, so every tab says the same. */
export function Banners({ app, session }: SessionProps): JSX.Element | null {
  const live = app.timeline(session)
  const { unfinished, redo, notRewound, turns } = loadedTimeline(live) ?? {}
  const progress = live.progress.value
  const isSlow = useLasting(progress !== undefined, PROGRESS_DELAY_MS)

  if (progress && isSlow) {
    const toolsWait = progress.phase !== 'restore' && turns?.at(-1)?.running
    return (
      <Banner icon="spinner" title={describeProgress(progress)} detail={toolsWait ? text.capturingDetail : undefined}>
        <ProgressBar progress={progress} />
      </Banner>
    )
  }

  if (unfinished && !isDismissed(unfinished.id)) return <Unfinished app={app} session={session} restore={unfinished} />

  if (redo && !isDismissed(`${session} ${redo.id}`)) {
    return (
      <Banner
        icon="history"
        title={describeRestore(redo)}
        detail={describeWrites(redo) || text.untouched}
        note={redo.leftCount > 0 && <LeftNote restore={redo} />}
        dismissAs={`${session} ${redo.id}`}
      >
        <Tooltip text={text.redoTip}>
          <Button small icon="redo" onClick={() => app.openPreview(session, { kind: 'redo' })}>
            {common.redo}
          </Button>
        </Tooltip>
      </Banner>
    )
  }

  if (notRewound && !isDismissed(session)) {
    const preview = (): void =>
      app.openPreview(session, { kind: 'rewind', target: notRewound.point }, { mode: 'files' })
    return (
      <Banner icon="branch" title={text.notRewound} detail={text.notRewoundDetail} dismissAs={session}>
        <Button small onClick={preview}>
          {text.reviewFiles}
        </Button>
      </Banner>
    )
  }

  return null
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

function Unfinished({ app, session, restore }: SessionProps & { restore: Restore }): JSX.Element {
  const { failed } = restore
  const [first] = failed
  return (
    <Banner
      icon="warning"
      // An interrupted restore blocks all others. One that partly failed does not, and the user may accept it.
      dismissAs={restore.state === 'partial' ? restore.id : undefined}
      title={first ? text.partial(failed.length) : text.interrupted}
      detail={first ? `${visibleName(first.path)}: ${first.error}` : text.interruptedDetail}
    >
      <Button small onClick={() => app.openPreview(session, { kind: 'roll-back' })}>
        {text.rollBack}
      </Button>
      <Button small variant="primary" onClick={() => app.openPreview(session, { kind: 'finish' })}>
        {text.finish}
      </Button>
    </Banner>
  )
}

interface BannerProps {
  icon: IconName
  title: string
  detail?: string
  /** A line of its own, below the title. */
  note?: ComponentChildren
  /** The key under which a dismissal is remembered. Without one the banner stays. */
  dismissAs?: string
  children: ComponentChildren
}

function Banner({ icon, title, detail, note, dismissAs, children }: BannerProps): JSX.Element {
  return (
    <div class={icon === 'warning' ? 'banner warning' : 'banner'}>
      <Icon name={icon} />
      <p role="status">
        <strong>{title}</strong>{' '}
        {detail && (
          <span class="muted truncate" title={detail}>
            {detail}
          </span>
        )}{' '}
        {note}
      </p>
      <div class="banner-actions">
        {children}
        {dismissAs && <IconButton icon="close" label={text.dismiss} onClick={() => dismiss(dismissAs)} />}
      </div>
    </div>
  )
}

/** Whether `condition` has held for `ms` without a break. */
function useLasting(condition: boolean, ms: number): boolean {
  const [lasted, setLasted] = useState(false)
  useEffect(() => {
    if (!condition) return setLasted(false)
    const timer = setTimeout(() => setLasted(true), ms)
    return () => clearTimeout(timer)
  }, [condition, ms])
  return condition && lasted
}
