import { useComputed } from '@preact/signals'
import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Mark } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { common } from '../text/index.ts'
import { addStyles, Button, Empty, ErrorBoundary, Loading, Refused } from '../ui/index.ts'
import { BranchMap } from './BranchMap.tsx'
import { ChangesPane } from './ChangesPane.tsx'
import { FileHistory } from './FileHistory.tsx'
import { modelOf, type TimelineModel } from './model.ts'
import { NameDialog } from './NameDialog.tsx'
import { Rail } from './Rail.tsx'
import { StopHeader, type TabProps } from './StopHeader.tsx'
import { stopOfMark, turnId } from './stops.ts'
import { text } from './text.ts'
import css from './timeline.css?inline'
import { showsBranches, Toolbar } from './Toolbar.tsx'
import { ViewBar } from './ViewBar.tsx'
import { rangeOf } from './views.ts'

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

  if (state.status === 'loading') return <Loading />
  if (state.status === 'refused') return <Refused refusal={state.refusal} onRetry={live.refresh} />
  const { turns, marks, branches } = state.value
  return (
    <section class="timeline" aria-label={common.timeline}>
      {turns.length === 0 && marks.length === 0 && branches.length < 2 ? (
        <Empty title={text.empty}>
          <p>{text.emptyDetail}</p>
          <Button small icon="bookmark" onClick={() => setNaming(true)}>
            {text.nameAction}
          </Button>
        </Empty>
      ) : (
        <>
          <Toolbar model={model} onName={() => setNaming(true)} />
          <Panes app={app} session={session} model={model} />
        </>
      )}
      {naming && <NameDialog app={app} session={session} onClose={named} />}
    </section>
  )
}

function Panes(tab: TabProps): JSX.Element {
  const { model } = tab
  const scrubber = useRef<HTMLDivElement>(null)
  const path = model.history.path.value
  const branched = showsBranches.value && model.cursor.lanes.value.length > 1

  function closeHistory(): void {
    if (path) model.focus(path)
    model.history.close()
    scrubber.current?.querySelector<HTMLElement>('[role=slider]')?.focus()
  }

  return (
    <>
      <div ref={scrubber} class={branched ? 'timeline-scrubber branched' : 'timeline-scrubber'}>
        {branched && (
          <div class="timeline-axes muted" aria-hidden="true">
            <span class="truncate">{text.barsAxis}</span>
            <span>{text.turnsAxis}</span>
          </div>
        )}
        <Scrubber model={model} />
        {branched && <BranchMap model={model} />}
      </div>
      <ErrorBoundary>
        {path ? (
          <FileHistory {...tab} path={path} onClose={closeHistory} />
        ) : (
          <>
            <StopHeader {...tab} />
            <ViewBar model={model} />
            <div class="timeline-body">
              <ChangesPane {...tab} />
            </div>
          </>
        )}
      </ErrorBoundary>
    </>
  )
}

function Scrubber({ model }: { model: TimelineModel }): JSX.Element {
  const { cursor, history, search } = model
  const lit = useComputed(() => {
    if (history.path.value) return new Set([...history.places.value.values()].map(({ id }) => id))
    return search.keys.value && new Set([...search.keys.value].map(turnId))
  })
  const [stops, thumb] = [cursor.stops.value, cursor.stop.value]
  const pinned = model.pin.value
  const pin = [...stops, ...cursor.steps.value].find(({ id }) => id === pinned?.id)
  return (
    <Rail
      scale={model.scale}
      stops={stops}
      steps={cursor.steps.value}
      thumb={thumb}
      pin={pin}
      range={thumb && !history.path.value ? rangeOf(model.view.value, stops, thumb, pin) : undefined}
      lit={lit.value}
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
