import { useComputed } from '@preact/signals'
import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Mark } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { BisectPanel } from '../bisect/BisectPanel.tsx'
import { CommentsBar } from '../review/reading/CommentsBar.tsx'
import { common } from '../text/index.ts'
import { addStyles, Button, Empty, ErrorBoundary, Loading, RefusalNotice, Refused } from '../ui/index.ts'
import { BranchMap } from './BranchMap.tsx'
import { ChangesPane } from './ChangesPane.tsx'
import { MatchList, WorkspaceList } from './DatedList.tsx'
import { FileHistory } from './FileHistory.tsx'
import { modelOf } from './model.ts'
import { NameDialog } from './NameDialog.tsx'
import { Rail } from './Rail.tsx'
import { SearchBox } from './SearchBox.tsx'
import { Steps } from './Steps.tsx'
import { StopHeader, type TabProps } from './StopHeader.tsx'
import { stopOfMark, turnId } from './stops.ts'
import { text } from './text.ts'
import css from './timeline.css?inline'
import { hasBranchMap, showsBranches, Toolbar } from './Toolbar.tsx'
import { ViewBar } from './ViewBar.tsx'
import { isAcross, rangeOf } from './views.ts'

addStyles(css)

export function TimelineTab({ app, session }: SessionProps): JSX.Element {
  const model = modelOf(app, session)
  const live = app.timeline(session)
  const state = live.state.value
  const [naming, setNaming] = useState(false)

  useLayoutEffect(() => {
    const stop = model.start()
    const refresh = (): void => model.refresh()
    addEventListener('focus', refresh)
    return () => {
      removeEventListener('focus', refresh)
      stop()
    }
  }, [model])

  function named(mark?: Mark): void {
    setNaming(false)
    if (!mark) return
    model.history.close()
    model.cursor.look(session)
    model.cursor.moveTo(stopOfMark(mark, model.cursor.stops.value.at(-1)?.x ?? 0))
    live.refresh()
  }

  if (state.status === 'refused') return <Refused refusal={state.refusal} onRetry={live.refresh} />
  if (!model.timeline.value) return <Loading />
  const { turns, marks, branches } = model.timeline.value
  return (
    <section class="timeline" aria-label={common.timeline}>
      {turns.length === 0 && marks.length === 0 && branches.length < 2 && !model.scope.isWhole.value ? (
        <Empty title={text.empty}>
          <p>{text.emptyDetail}</p>
          <Button small icon="bookmark" onClick={() => setNaming(true)}>
            {text.nameAction}
          </Button>
          <Button small icon="folder" onClick={() => model.showWhole(true)}>
            {text.wholeWorkspace}
          </Button>
        </Empty>
      ) : (
        <Panes app={app} session={session} model={model} onName={() => setNaming(true)} />
      )}
      {naming && <NameDialog app={app} session={session} onClose={named} />}
    </section>
  )
}

function Panes({ onName, ...tab }: TabProps & { onName(): void }): JSX.Element {
  const { model } = tab
  const top = useRef<HTMLDivElement>(null)
  const path = model.history.path.value
  const branched = showsBranches.value && hasBranchMap(model)
  const steps = model.view.value === 'own' ? model.cursor.steps.value.length : 0
  const steered = model.cursor.steps.value[0]?.turn.steering?.length ?? 0
  const { visited } = model.scope

  function closeHistory(): void {
    if (path) model.focus(model.history.entry.value?.after ?? path)
    model.history.close()
    top.current?.querySelector<HTMLElement>('[role=slider]')?.focus()
  }

  return (
    <>
      <div ref={top} class={branched ? 'timeline-top branched' : 'timeline-top'}>
        <SearchBox model={model} />
        <ViewBar model={model} />
        <Toolbar {...tab} onName={onName} />
        <div class="timeline-scrubber">
          <Scrubber {...tab} />
          {branched && <BranchMap {...tab} />}
        </div>
      </div>
      {model.search.needle ? <MatchList model={model} /> : model.scope.isWhole.value && <WorkspaceList model={model} />}
      {visited.refusal && <RefusalNotice refusal={visited.refusal} />}
      <BisectPanel {...tab} />
      <ErrorBoundary>
        {path ? (
          <FileHistory {...tab} path={path} onClose={closeHistory} />
        ) : (
          <>
            <StopHeader {...tab} />
            <div class="timeline-body" style={{ '--steps': steps + steered }}>
              {steps > 0 && <Steps cursor={model.cursor} />}
              <ChangesPane {...tab} />
            </div>
          </>
        )}
      </ErrorBoundary>
      <CommentsBar review={tab} />
    </>
  )
}

function Scrubber({ model }: TabProps): JSX.Element {
  const { cursor, history, search } = model
  const lit = useComputed(() =>
    history.path.value ? new Set([...history.places.value.values()].map(({ id }) => id)) : search.ids.value,
  )
  const [stops, thumb, lane, pinned] = [cursor.stops.value, cursor.stop.value, cursor.lane.value, model.pin.value]
  const pin = pinned && lane && !isAcross(pinned.lane, lane) ? pinned.stop : undefined
  const culprit = model.bisect.bisection.value?.key

  function range(): [number, number] | undefined {
    if (!thumb || history.path.value) return undefined
    const view = model.view.value
    return view === 'unreviewed' ? [model.reviewed.unreviewed.value.column, thumb.x] : rangeOf(view, stops, thumb, pin)
  }

  return (
    <Rail
      scale={model.scale}
      stops={stops}
      steps={cursor.steps.value}
      thumb={thumb}
      pin={pin}
      range={range()}
      lit={lit.value}
      reverted={cursor.reverted.value}
      culprit={culprit && turnId(culprit)}
      onMove={(stop) => cursor.moveTo(stop)}
      onStep={(delta) => cursor.moveByStep(delta)}
      onPin={(stop) => model.pinAt(stop)}
    />
  )
}

export function SubagentTab(): JSX.Element {
  return (
    <Empty title={text.subagent}>
      <p>{text.subagentDetail}</p>
    </Empty>
  )
}
