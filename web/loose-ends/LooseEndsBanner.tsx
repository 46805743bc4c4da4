import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { RemedyStep } from '../../shared/remedies.ts'
import { sentences } from '../../shared/text/format.ts'
import { describeFailure, describeLooseEnd, describeState } from '../../shared/text/loose-ends.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { visibleName } from '../paths.ts'
import { dismiss, hasGoneOn, isDismissed } from '../redo/dismissed.ts'
import { common } from '../text/index.ts'
import { addStyles, Button, Command, Icon, IconButton, RefusalNotice } from '../ui/index.ts'
import css from './loose-ends.css?inline'
import { LooseEndsModel, type Row, rowsOf } from './model.ts'
import { text } from './text.ts'

addStyles(css)

/** What the latest restore has left unsettled, with a button for each remedy. */
export function LooseEndsBanner({ app, session }: SessionProps): JSX.Element | null {
  const [model] = useState(() => new LooseEndsModel(app.host, session))
  const timeline = loadedTimeline(app.timeline(session))
  const { restore, run } = model.unsettled.value
  const turns = timeline?.branches.flatMap((branch) => branch.turns) ?? []
  const subject = timeline?.marks.findLast((mark) => mark.restore?.id === restore?.id)?.restore?.subject
  const isLater = restore !== undefined && hasGoneOn(turns, { at: restore.at, subject })
  const lastTurnAt = turns.reduce((last, { at }) => Math.max(last, at), 0)
  const rows = rowsOf(model.unsettled.value, isLater, lastTurnAt)

  // A working agent changes the revision many times a second.
  const isWorking = timeline?.running.some(({ kind }) => kind !== 'job')
  const news = isWorking ? timeline?.running.length : timeline?.revision
  useEffect(() => {
    if (news === undefined) return
    const refresh = (): void => void model.refresh()
    refresh()
    // The user may have run a command in a terminal.
    addEventListener('focus', refresh)
    return () => {
      removeEventListener('focus', refresh)
      model.dispose()
    }
  }, [model, news])

  const key = `loose ends ${restore?.id} ${timeline?.workspace} ${run?.id}`
  if (rows.length === 0 || (!run?.isRunning && isDismissed(key))) return null
  const isRunning = run?.isRunning ?? false
  const isSettled = rows.every(({ step }) => step?.state === 'done')
  return (
    <section class="banner loose-ends" aria-label={text.title}>
      <Icon name={isRunning ? 'spinner' : isSettled ? 'check' : 'info'} />
      <div>
        {rows.map((row) => (
          <Item {...{ model, row, isRunning }} />
        ))}
        {model.refusal.value && <RefusalNotice refusal={model.refusal.value} />}
      </div>
      {!isRunning && <IconButton icon="close" label={text.dismiss} onClick={() => dismiss(key)} />}
    </section>
  )
}

function Item({ model, row, isRunning }: { model: LooseEndsModel; row: Row; isRunning: boolean }): JSX.Element {
  const { end, step } = row
  if (step?.state === 'done') {
    return (
      <div class="loose-end">
        <p role="status">{text.done[step.kind as keyof typeof text.done]}</p>
      </div>
    )
  }
  const line = end?.remedy?.line ?? step?.line
  const label = end && text.run[end.kind as keyof typeof text.run]
  return (
    <div class="loose-end">
      <p>
        {end && describeLooseEnd(end, visibleName)} {line && <Command line={line} />}
      </p>
      {step?.state === 'running' ? (
        <Button small onClick={() => void model.cancel()}>
          {common.cancel}
        </Button>
      ) : (
        line &&
        label && (
          <Button small disabled={isRunning} onClick={() => void model.run(line)}>
            {label}
          </Button>
        )
      )}
      {step && <Progress step={step} />}
    </div>
  )
}

function Progress({ step }: { step: RemedyStep }): JSX.Element {
  const { state, refusal, output } = step
  if (refusal) return <RefusalNotice refusal={refusal} />
  return (
    <>
      <p class={state === 'failed' ? 'banner-note warn' : 'banner-note muted'} role="status">
        {sentences(text.sentence(describeState(step)), state === 'running' ? text.turnWaits : describeFailure(step))}
      </p>
      {output.trim() && (
        <pre role="log" aria-live="off" aria-label={text.output} tabIndex={0}>
          {output.trim()}
        </pre>
      )}
    </>
  )
}
