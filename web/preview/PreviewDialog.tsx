import type { JSX } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { STORE_FAILURES } from '../../shared/advice.ts'
import { type LeftPath, rewrittenFiles, type WirePath } from '../../shared/files.ts'
import type { Applied } from '../../shared/plan.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { App, PreviewOpening, SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { pathKey } from '../paths.ts'
import { describeChange } from '../redo/describe.ts'
import { Review, warmUpReview } from '../review/Review.tsx'
import { common } from '../text/index.ts'
import { CompactScrubber } from '../timeline/CompactScrubber.tsx'
import { addStyles, Button, Dialog, Empty, ErrorBoundary, Loading, Refused } from '../ui/index.ts'
import { Footer } from './Footer.tsx'
import { describeRequest } from './heading.ts'
import { LessonFields } from './LessonFields.tsx'
import { MoreMenu } from './MoreMenu.tsx'
import { PreviewModel, type Shown } from './model.ts'
import { FolderNotice, PlanNotices, SetbackNotice } from './Notices.tsx'
import css from './preview.css?inline'
import { RunningNotice } from './RunningNotice.tsx'
import { goesBack, Summary } from './Summary.tsx'
import { text } from './text.ts'
import { BlockedReport, FailedPaths, PartialReport, RecoverButtons } from './Unfinished.tsx'

addStyles(css)

/** Shows the plan for any kind of request, and applies it when the user confirms. */
export function PreviewDialog({ app, opening }: { app: App; opening: PreviewOpening }): JSX.Element {
  const { session } = opening
  const [model] = useState(() => new PreviewModel(app.host, session, opening.request, opening))
  const [partial, setPartial] = useState<Applied>()
  const [blocked, setBlocked] = useState<LeftPath[]>()
  const [showsRail, setShowsRail] = useState(false)
  const [optionsSlot, setOptionsSlot] = useState<HTMLElement | null>(null)
  const live = app.timeline(session)
  const timeline = loadedTimeline(live)
  usePlanning(model, timeline)
  if (partial) return <PartialReport app={app} applied={partial} />
  if (blocked) return <BlockedReport app={app} blocked={blocked} />

  async function confirm(): Promise<void> {
    const applied = await model.confirm()
    if (!applied) return
    const surprises = unannounced(applied.left, model.ready.peek()!)
    if (applied.outcome === 'partial') setPartial(applied)
    else if (surprises.length > 0) setBlocked(surprises)
    else app.closeDialog()
    app.follow(session, applied)
  }

  const request = model.request.value
  const setback = model.setback.value
  const isApplying = model.activity.value === 'applying'
  const { title, subtitle } = describeRequest(request, model.action, model.ready.value?.plan.subject, timeline)
  const shown = model.ready.value
  const retried =
    model.action === 'retry' ? timeline?.turns.find(({ key }) => key === shown?.plan.subject.key) : undefined
  const hasOtherPoints = timeline !== undefined && timeline.turns.length + timeline.marks.length > 1
  const offersRail = model.action === 'rewind' && hasOtherPoints && !showsRail
  return (
    <Dialog
      title={title}
      subtitle={subtitle}
      size="large"
      locked={isApplying}
      onClose={() => app.closeDialog()}
      onSubmit={() => void confirm()}
    >
      <div class="preview" inert={isApplying}>
        {request.kind === 'rewind' && showsRail && (
          <div class="preview-scrubber">
            <ErrorBoundary quiet>
              <CompactScrubber
                app={app}
                session={session}
                point={request.target}
                onPick={(target) => model.setTarget(target)}
              />
            </ErrorBoundary>
          </div>
        )}
        {shown && <Summary model={model} shown={shown} />}
        <div class="preview-notices">
          {setback && <SetbackNotice setback={setback} />}
          <FolderNotice model={model} />
          <RunningNotice model={model} />
        </div>
        <Body {...{ app, session, model, optionsSlot }} />
      </div>
      {shown && model.mode.value !== 'files' && (
        <LessonFields
          lesson={model.lesson}
          plan={shown.plan}
          retried={retried}
          waiting={timeline?.waiting}
          isLocked={isApplying}
        />
      )}
      <Footer
        model={model}
        progress={live.progress.value}
        menu={
          <MoreMenu
            model={model}
            slot={setOptionsSlot}
            onChoosePoint={offersRail ? () => setShowsRail(true) : undefined}
          />
        }
        onCancel={() => app.closeDialog()}
        onConfirm={() => void confirm()}
      />
    </Dialog>
  )
}

/** The paths that the restore left although the preview showed them neither as left nor as unticked. */
function unannounced(left: LeftPath[], { plan, selection }: Shown): LeftPath[] {
  const unticked = plan.files.filter((_file, index) => selection.tick(index) === 'off')
  const announced = new Set([...plan.left, ...unticked].map(pathKey))
  return left.filter((path) => !announced.has(pathKey(path)))
}

interface BodyProps extends SessionProps {
  model: PreviewModel
  optionsSlot: HTMLElement | null
}

function Body({ app, session, model, optionsSlot }: BodyProps): JSX.Element {
  const [focused, setFocused] = useState<WirePath>()
  const live = app.timeline(session)
  const timeline = loadedTimeline(live)
  const request = model.request.value
  const state = model.shown.value
  const isPlanning = model.activity.value === 'planning'
  const setback = model.setback.value
  useEffect(() => {
    if (setback?.kind === 'stale' && setback.changed[0]) setFocused(setback.changed[0])
  }, [setback])

  if (state.status === 'refused' && !isPlanning) {
    const { code } = state.refusal
    const isFinal = code === 'no-point' || code === 'unfinished-restore' || code.startsWith('nothing-to-')
    return (
      <Refused refusal={state.refusal} onRetry={isFinal ? undefined : () => void model.plan()}>
        {(code === 'no-point' || STORE_FAILURES.includes(code)) && model.canFork.value && (
          <Button small onClick={() => model.setMode('conversation')}>
            {text.useConversationOnly}
          </Button>
        )}
        {code === 'unfinished-restore' && (
          <div class="preview-recover">
            <RecoverButtons app={app} session={session} />
          </div>
        )}
      </Refused>
    )
  }
  const shown = model.ready.value
  if (!shown || (isPlanning && shown.plan.kind === 'nothing')) {
    return <Loading label={text.planning} progress={live.progress.value} />
  }

  const { plan, selection } = shown
  if (model.mode.value === 'conversation' && plan.kind === 'nothing') {
    return (
      <Empty icon="chats" title={text.filesStay}>
        {plan.subject.turn !== undefined && <p>{text.filesStayDetail(describeChange(plan.subject))}</p>}
      </Empty>
    )
  }

  const failed = (request.kind === 'finish' && timeline?.unfinished?.failed) || []
  const stopsWork = model.toStop.value.length > 0
  return (
    <>
      <div class="preview-notices">
        {failed.length > 0 && <FailedPaths failed={failed} />}
        <PlanNotices {...{ app, session, model, shown }} onFocus={setFocused} />
      </div>
      <div class="preview-review" aria-busy={isPlanning}>
        <Review
          app={app}
          session={session}
          files={plan.files}
          whileJobs={plan.whileJobs}
          rewritten={rewrittenFiles(plan)}
          left={plan.left}
          leftCount={plan.leftCount}
          labels={{ before: common.now, after: text.verbs[model.action].after }}
          focused={focused}
          onFocus={setFocused}
          selection={selection}
          tickedTitle={goesBack(model) ? undefined : text.changes}
          optionsSlot={optionsSlot}
          turnNumber={(key) => timeline?.turns.find((turn) => turn.key === key)?.turn}
          empty={<Empty icon="check" title={stopsWork ? text.untilStopped : text.sameFiles} />}
        />
      </div>
    </>
  )
}

/**
 * Plans when the dialog opens. Plans again when work starts or ends or a turn is added, since the files may then
 * differ.
 */
function usePlanning(model: PreviewModel, timeline: Timeline | undefined): void {
  useLayoutEffect(() => {
    void model.plan()
    warmUpReview()
    return () => model.dispose()
  }, [model])

  const work = timeline && workOf(timeline)
  const seen = useRef(work)
  useEffect(() => {
    if (work === undefined) return
    if (seen.current !== undefined && seen.current !== work) void model.refresh()
    seen.current = work
  }, [model, work])
}

/** A key for the work that is going on. It includes the turns, because a hidden tab can miss a turn's start and end. */
function workOf({ running, branches }: Timeline): string {
  const turns = branches.flatMap(({ turns }) => turns.at(-1)?.key ?? [])
  return [...running.map(({ kind, session }) => `${kind} ${session}`), ...turns].join()
}
