import type { JSX } from 'preact'
import { useId, useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import { locale } from '../text/index.ts'
import { Button, Segmented, Tooltip } from '../ui/index.ts'
import { detailOf, sideAcross, sideOf, stepNumber } from './describe.ts'
import type { TimelineModel } from './model.ts'
import { revealChecked } from './reveal.ts'
import { isMoment, type Stop } from './stops.ts'
import { text } from './text.ts'
import { isAcross, type View } from './views.ts'

/** Chooses what the review shows. */
export function ViewBar({ model }: { model: TimelineModel }): JSX.Element | null {
  const stop = model.cursor.stop.value
  if (!stop) return null
  const own = text.own[stop.kind === 'mark' || stop.kind === 'tip' ? 'turn' : stop.kind]
  const choose = (view: View): void => {
    model.history.close()
    model.setView(view)
  }
  return (
    <Segmented<View | 'history'>
      label={text.views}
      value={model.history.path.value ? 'history' : model.view.value}
      options={[
        { value: 'own', label: own, disabled: isMoment(stop) },
        { value: 'rewind', label: text.rewindView },
        { value: 'compare', label: text.compareView },
        { value: 'unreviewed', label: text.unreviewedView(model.reviewed.unreviewed.value.turns) },
      ]}
      onChange={(view) => view !== 'history' && choose(view)}
    />
  )
}

export function Steps({ model: { cursor } }: { model: TimelineModel }): JSX.Element | null {
  const name = useId()
  const list = useRef<HTMLDivElement>(null)
  const shownStep = useRef(false)
  const [turn, steps, chosen] = [cursor.major.value, cursor.steps.value, cursor.stop.value]
  useLayoutEffect(() => {
    // Reading the layout would slow every move of the thumb, and a new turn's list is at its start anyway.
    if (chosen?.kind === 'step' || shownStep.current) revealChecked(list.current)
    shownStep.current = chosen?.kind === 'step'
  }, [chosen?.id, chosen?.kind])

  if (turn?.kind !== 'turn' || steps.length === 0) {
    const none = turn?.kind === 'turn' && turn.turn.point && (turn.turn.running ? text.noStepsYet : text.noSteps)
    return none ? <p class="timeline-steps muted">{none}</p> : null
  }
  const radio = (stop: Stop): JSX.Element => (
    <input type="radio" name={name} checked={stop.id === chosen?.id} onChange={() => cursor.moveTo(stop)} />
  )
  return (
    <div
      key={turn.id}
      ref={list}
      class="timeline-steps"
      role="radiogroup"
      aria-label={text.steps}
      onWheel={(event) => event.currentTarget.scrollBy(event.deltaY, 0)}
    >
      <label>
        {radio(turn)}
        {text.wholeTurn}
      </label>
      {steps.map((step) => (
        <label key={step.id} class={step.step.files > 0 ? 'changed' : undefined} title={step.step.tools.join('\n')}>
          {radio(step)}
          <b>{stepNumber(step)}</b> <span class="truncate">{detailOf(step)}</span>
        </label>
      ))}
    </div>
  )
}

/** Chooses the other side of a comparison. */
export function OtherSide({ model }: { model: TimelineModel }): JSX.Element {
  const { stops, lane, stop } = model.cursor
  const pin = model.pin.value
  const options = useMemo(() => stops.value.map(optionOf), [stops.value, locale.value])
  const elsewhere = pin && lane.value && isAcross(pin.lane, lane.value) ? sideAcross(pin.stop, pin.lane) : undefined
  const unlisted = elsewhere ?? (pin?.stop.kind === 'step' ? sideOf(pin.stop) : undefined)
  return (
    <div class="timeline-pin">
      <label>
        {text.compareWith}
        <select
          class="input"
          value={unlisted ? '' : pin?.stop.id}
          onChange={({ currentTarget }) => model.pinAt(stops.value.find(({ id }) => id === currentTarget.value))}
        >
          {unlisted && <option value="">{unlisted}</option>}
          {options}
        </select>
      </label>
      <Tooltip text={text.compareFromHint}>
        <Button small variant="ghost" onClick={() => model.pinAt(stop.value)}>
          {text.compareFrom}
        </Button>
      </Tooltip>
    </div>
  )
}

const OPTION_LENGTH = 60

function optionOf(stop: Stop): JSX.Element {
  const detail = stop.kind === 'turn' ? ` · ${detailOf(stop).slice(0, OPTION_LENGTH)}` : ''
  return (
    <option key={stop.id} value={stop.id}>
      {sideOf(stop) + detail}
    </option>
  )
}
