import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Restore } from '../../shared/plan.ts'
import { dominantFile, LARGE_STORE_BYTES } from '../../shared/store.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { OffDisk, Timeline } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { visibleName, wirePath } from '../paths.ts'
import { unwrap } from '../request.ts'
import { common, describeProblem, describeProgress, formatBytes, nameSome } from '../text/index.ts'
import { addStyles, Button, Icon, IconButton, type IconName, Link, ProgressBar, Tooltip, useLoad } from '../ui/index.ts'
import css from './banners.css?inline'
import { describeLanding, describeOutcome, isFileRestore, redoToReport } from './describe.ts'
import { dismiss, hasRedoBanner, isDismissed, movedKey, redoKey } from './dismissed.ts'
import { RestoreNotes } from './RestoreNotes.tsx'
import { text } from './text.ts'

addStyles(css)

/** Progress shows only after this long, since a banner for quicker work would just make the composer jump. */
const PROGRESS_DELAY_MS = 800

/** Shows the most pressing banner above the composer. Banners come from the store, so every tab shows the same one. */
export function Banners({ app, session }: SessionProps): JSX.Element | null {
  const live = app.timeline(session)
  const timeline = loadedTimeline(live)
  const { unfinished, offDisk, redo, notRewound, turns, waiting } = timeline ?? {}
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

  if (timeline?.hasMoved && !isDismissed(movedKey(timeline))) {
    const note = <span class="banner-note muted">{text.movedNote}</span>
    return (
      <Banner
        icon="warning"
        title={text.moved(visibleName(timeline.workspace))}
        note={note}
        dismissAs={movedKey(timeline)}
      />
    )
  }

  // The files of any restore made here are no longer on disk, so that restore's banner stays hidden even after this one
  // is dismissed.
  if (timeline && offDisk) return <OffDiskBanner {...{ app, session, timeline, offDisk }} />

  const redone = timeline && redoToReport(timeline, app.carriedAnswer.value)
  if (timeline && redone && !isDismissed(redone.id)) {
    const note = <RestoreNotes app={app} restore={redone} timeline={timeline} />
    return <Banner icon="redo" title={text.redone} detail={describeOutcome(redone)} note={note} dismissAs={redone.id} />
  }

  if (timeline && redo && hasRedoBanner(timeline)) {
    const isMidTurn = turns?.at(-1)?.cutAt !== undefined
    return (
      <Banner
        icon="history"
        title={describeLanding(redo, timeline.turns)}
        detail={isFileRestore(redo) ? undefined : describeOutcome(redo)}
        note={
          <>
            {isMidTurn && <span class="banner-note muted">{text.midTurn}</span>}
            {waiting?.note && <span class="banner-note muted">{text.noteWaits(excerpt(waiting.note))}</span>}
            {waiting?.account && <span class="banner-note muted">{text.accountWaits}</span>}
            <RestoreNotes app={app} restore={redo} timeline={timeline} />
          </>
        }
        dismissAs={redoKey(timeline)}
      >
        <Tooltip text={text.redoTip}>
          <Button small icon="redo" onClick={() => app.openPreview(session, { kind: 'redo' })}>
            {common.redo}
          </Button>
        </Tooltip>
        {isMidTurn && (
          <Button small variant="primary" onClick={() => app.goOn(session)}>
            {text.goOn}
          </Button>
        )}
      </Banner>
    )
  }

  if (notRewound && !isDismissed(session)) {
    const preview = (): void =>
      app.openPreview(session, { kind: 'rewind', target: notRewound.point }, { mode: 'files' })
    return (
      <Banner icon="chats" title={text.notRewound} detail={text.notRewoundDetail} dismissAs={session}>
        <Button small onClick={preview}>
          {text.reviewFiles}
        </Button>
      </Banner>
    )
  }

  // A new conversation has no header, and so no other way to the store.
  if (timeline?.mayHaveMovedHere && !isDismissed(timeline.workspace)) {
    return (
      <Banner
        icon="store"
        title={text.mayHaveMovedHere}
        detail={text.mayHaveMovedHereDetail}
        dismissAs={timeline.workspace}
      >
        <Button small onClick={() => app.openStore(session)}>
          {common.store}
        </Button>
      </Banner>
    )
  }

  const largeKey = `large ${timeline?.workspace}`
  if (timeline && timeline.storeBytes > LARGE_STORE_BYTES && !isDismissed(largeKey))
    return <LargeStore app={app} session={session} dismissAs={largeKey} />

  return null
}

/** Offers what would free the most: the purge of a file that takes most of the store, or else of the older turns. */
function LargeStore({ app, session, dismissAs }: SessionProps & { dismissAs: string }): JSX.Element | null {
  const status = useLoad(async (abort) => unwrap(await app.host.call('status', { session }, abort)), [session]).value
  if (!status || status.maxStoreBytes !== undefined) return null
  const file = dominantFile(status)
  const cure = (): void => {
    dismiss(dismissAs)
    app.openStore(session, file ? { kind: 'purge', path: wirePath(file) } : { kind: 'trim' })
  }
  return (
    <Banner
      icon="store"
      title={text.largeStore(formatBytes(status.usage.diskBytes))}
      detail={
        file ? text.largeFile(visibleName(file.path), formatBytes(file.bytes)) : text.largeHistory(status.usage.points)
      }
      dismissAs={dismissAs}
    >
      <Button small onClick={cure}>
        {text.freeSpace}
      </Button>
    </Banner>
  )
}

function OffDiskBanner(props: SessionProps & { timeline: Timeline; offDisk: OffDisk }): JSX.Element | null {
  const { app, session, timeline, offDisk } = props
  const key = `${session} ${offDisk.holder} ${timeline.turns.length}`
  if (isDismissed(key)) return null
  const holder = timeline.branches.find((branch) => branch.session === offDisk.holder)
  const { paths, point } = offDisk
  const bringBack = (): void =>
    paths
      ? app.openPreview(session, { kind: 'rewind', target: point, paths, keepMine: false }, { mode: 'files' })
      : app.openPreview(session, { kind: 'switch', branch: session })
  return (
    <Banner
      icon="chats"
      title={offDisk.turns > 0 ? text.turnsOffDisk(offDisk.turns) : text.offDisk}
      note={
        <span class="banner-note muted">
          {paths ? text.takenByOther(nameSome(paths)) : text.heldBy(holder?.title, offDisk.files)}{' '}
          {/* dsh's sidebar leaves out a fork that has no turns. */}
          {holder && <Link onClick={() => app.openSession(holder.session)}>{text.openHolder}</Link>}
        </span>
      }
      dismissAs={key}
    >
      <Button small onClick={bringBack}>
        {text.bringBack}
      </Button>
    </Banner>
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
      detail={
        first ? `${visibleName(first.path)}: ${describeProblem(first.problem ?? first.error)}` : text.interruptedDetail
      }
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
  note?: ComponentChildren
  /** The key under which a dismissal is remembered. Without one the banner stays. */
  dismissAs?: string
  children?: ComponentChildren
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
