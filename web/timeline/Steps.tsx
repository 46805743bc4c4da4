import { Fragment, type JSX } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import { Icon } from '../ui/index.ts'
import type { Cursor } from './cursor.ts'
import { detailOf, stepNumber } from './describe.ts'
import { revealChecked } from './reveal.ts'
import type { Stop } from './stops.ts'
import { text } from './text.ts'

export function Steps({ cursor }: { cursor: Cursor }): JSX.Element {
  const name = useId()
  const list = useRef<HTMLDivElement>(null)
  const shownStep = useRef(false)
  const [turn, chosen, reverted] = [cursor.major.value!, cursor.stop.value, cursor.reverted.value]
  useLayoutEffect(() => {
    // Reading the layout would slow every move of the thumb, and a new turn's list is at its start anyway.
    if (chosen?.kind === 'step' || shownStep.current) revealChecked(list.current)
    shownStep.current = chosen?.kind === 'step'
  }, [chosen?.id, chosen?.kind])

  const radio = (stop: Stop): JSX.Element => (
    <input type="radio" name={name} checked={stop.id === chosen?.id} onChange={() => cursor.moveTo(stop)} />
  )
  const steps = cursor.steps.value
  const steering = (turn.kind === 'turn' && turn.turn.steering) || []
  /** The messages that came after the step before this one in the list. */
  function saidBefore(index: number): JSX.Element[] {
    const [after, upTo] = [steps[index - 1]?.step.step ?? 0, steps[index]?.step.step ?? Infinity]
    const said = steering.filter(({ step }) => step > after && step <= upTo)
    return said.map(({ text: words }) => (
      <p class="timeline-steering" title={words}>
        <Icon name="comment" size={12} />
        <span class="truncate">{text.steered(words)}</span>
      </p>
    ))
  }

  return (
    <div key={turn.id} ref={list} class="timeline-steps" role="radiogroup" aria-label={text.steps}>
      <label>
        {radio(turn)}
        {text.wholeTurn}
      </label>
      {steps.map((stop, index) => (
        <Fragment key={stop.id}>
          {saidBefore(index)}
          <label class={stop.step.files > 0 ? 'changed' : undefined} title={stop.step.tools.join('\n')}>
            {radio(stop)}
            <b>{stepNumber(stop)}</b>{' '}
            <span class={reverted.has(stop.id) ? 'truncate reverted' : 'truncate'}>{detailOf(stop)}</span>
            {reverted.has(stop.id) && <span class="timeline-badge">{text.reverted}</span>}
          </label>
        </Fragment>
      ))}
      {saidBefore(steps.length)}
    </div>
  )
}
