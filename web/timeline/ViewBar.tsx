import type { JSX } from 'preact'
import { useId, useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import { locale } from '../text/index.ts'
import { Button, Segmented } from '../ui/index.ts'
import { detailOf, sideOf, stepNumber } from './describe.ts'
import type { TimelineModel } from './model.ts'
import { revealChecked } from './reveal.ts'
import { isMoment, type Stop } from './stops.ts'
import { text } from './text.ts'
import type { View } from './views.ts'

/** Chooses what the review shows: which part of the turn, and which of the three views. */
export function ViewBar({ model }: { model: TimelineModel }): JSX.Element | null {
  const stop = model.cursor.stop.value
  if (!stop) return null
  const view = model.view.value
  const own = text.own[stop.kind === 'mark' || stop.kind === 'tip' ? 'turn' : stop.kind]
  return (
    <>
      <div class="timeline-views">
        <Steps model={model} />
        <Segmented<View>
          label={text.views}
          value={view}
          options={[
            { value: 'own', label: own, disabled: isMoment(stop) },
            { value: 'rewind', label: text.rewindView },
            { value: 'compare', label: text.compareView },
          ]}
          onChange={(next) => model.setView(next)}
        />
      </div>
      {view === 'compare' && <Pin model={model} />}
    </>
  )
}

function Steps({ model: { cursor } }: { model: TimelineModel }): JSX.Element {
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
    return <p class="timeline-steps muted">{none}</p>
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

function Pin({ model }: { model: TimelineModel }): JSX.Element {
  const stops = model.cursor.stops.value
  const [pin, thumb] = [model.pin.value, model.cursor.stop.value]
  const options = useMemo(() => stops.map(optionOf), [stops, locale.value])
  return (
    <div class="timeline-pin">
      <label>
        {text.compareWith}
        <select
          class="input"
          value={pin?.id}
          onChange={({ currentTarget }) => model.pinAt(stops.find(({ id }) => id === currentTarget.value))}
        >
          {pin && !stops.includes(pin) && optionOf(pin)}
          {options}
        </select>
      </label>
      <Button small onClick={() => model.pinAt(thumb)}>
        {text.pin}
      </Button>
      <span class="muted truncate">{text.compareHint}</span>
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
