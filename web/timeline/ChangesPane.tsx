import type { JSX } from 'preact'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import { type FileChange, rewrittenFiles, type WirePath } from '../../shared/files.ts'
import { wirePath } from '../paths.ts'
import { Review } from '../review/Review.tsx'
import { describeProblem } from '../text/index.ts'
import { Button, Empty, Loading, Refused, Tooltip } from '../ui/index.ts'
import { applyAt } from './actions.ts'
import type { TimelineModel } from './model.ts'
import type { TabProps } from './StopHeader.tsx'
import type { Stop } from './stops.ts'
import { text } from './text.ts'

/** The review that the thumb and the view ask for. In a file's history, it shows that file alone. */
export function ChangesPane({ app, session, model }: TabProps): JSX.Element {
  const { changes, history } = model
  const shown = changes.shown.value
  const only = history.path.value
  const files = model.files.value

  const sides = shown?.scene.span
  const span = useMemo(() => sides && { from: sides.from, to: sides.to }, [sides?.from, sides?.to])

  const refusal = changes.refusal.value
  if (refusal) return <Refused refusal={refusal} onRetry={() => model.refresh()} />
  if (!shown || !files) return <Loading />
  const { scene, comparison } = shown
  if (scene.lacking) return <NoPoint app={app} session={session} model={model} stop={scene.lacking} />

  return (
    <div class="timeline-review" aria-busy={changes.loading.value}>
      <Review
        app={app}
        session={session}
        files={files}
        span={span}
        isPart={files.length < comparison.files.length}
        onShowTurn={(...turn) => void model.showTurn(...turn)}
        whileJobs={only ? undefined : comparison.whileJobs}
        rewritten={rewrittenFiles(comparison)}
        left={only ? undefined : comparison.left}
        leftCount={only ? undefined : comparison.leftCount}
        labels={scene.labels}
        focused={only ?? model.focusedIn(files)}
        sought={model.match.value?.kind === 'text' ? model.search.needle : undefined}
        bare={!!only}
        onFocus={(path) => model.focus(path)}
        turnNumber={(key) => model.cursor.lane.value?.turns.find((turn) => turn.key === key)?.turn}
        actions={(file) =>
          !only && (
            <>
              <ApplyButton app={app} session={session} model={model} file={file} />
              <HistoryButton model={model} path={wirePath(file)} />
            </>
          )
        }
        empty={
          <Empty icon={scene.hint ? 'history' : 'check'} title={scene.nothing}>
            {scene.hint?.split('\n').map((line) => (
              <p>{line}</p>
            ))}
          </Empty>
        }
      />
    </div>
  )
}

function ApplyButton({ app, session, model, file }: TabProps & { file: FileChange }): JSX.Element | null {
  const [stop, lane, timeline] = [model.cursor.stop.value, model.cursor.lane.value, model.timeline.value]
  if (!stop || !lane || !timeline || model.view.value !== 'own') return null
  const otherHalf = file.renamePair === undefined ? undefined : model.files.value?.[file.renamePair]
  const [action] = applyAt(
    stop,
    lane.branch,
    timeline,
    model.presence.value,
    (otherHalf ? [file, otherHalf] : [file]).map(wirePath),
  )
  return action ? (
    <Tooltip text={text.applyHint}>
      <Button small variant="ghost" icon="plus" onClick={() => app.openPreview(session, action.request)}>
        {action.label}
      </Button>
    </Tooltip>
  ) : null
}

function HistoryButton({ model, path }: { model: TimelineModel; path: WirePath }): JSX.Element {
  // The review draws this for the file on show, and has no other way to say which that is.
  useLayoutEffect(() => model.saw(path), [model, path])
  return (
    <Tooltip text={text.historyHint}>
      <Button small variant="ghost" icon="history" onClick={() => void model.history.open(path)}>
        {text.history}
      </Button>
    </Tooltip>
  )
}

function NoPoint({ app, session, stop }: TabProps & { stop: Stop }): JSX.Element {
  const turn = stop.kind === 'turn' ? stop.turn : undefined
  if (turn?.state === 'capturing') {
    return <Loading label={text.noPoint.capturing} progress={app.timeline(session).progress.value} />
  }
  const failed = turn?.state === 'failed'
  return (
    <Empty icon={failed ? 'error' : 'info'} title={failed ? text.noPoint.failed : text.noPoint.missing}>
      {failed ? <code>{describeProblem(turn.failure ?? '')}</code> : <p>{text.missingDetail}</p>}
      {turn && <p>{text.stillRewinds}</p>}
    </Empty>
  )
}
