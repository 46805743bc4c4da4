import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { locale } from '../text/index.ts'
import { Button, Segmented, Tooltip } from '../ui/index.ts'
import { detailOf, sideAcross, sideOf } from './describe.ts'
import type { TimelineModel } from './model.ts'
import type { Stop } from './stops.ts'
import { text } from './text.ts'
import { isAcross, type View } from './views.ts'

export function ViewBar({ model }: { model: TimelineModel }): JSX.Element | null {
  const stop = model.cursor.stop.value
  if (!stop) return null
  const own = text.own[stop.kind === 'tip' ? 'mark' : stop.kind]
  const choose = (view: View): void => {
    model.history.close()
    model.setView(view)
  }
  return (
    <Segmented<View | 'history'>
      label={text.views}
      value={model.history.path.value ? 'history' : model.view.value}
      options={[
        { value: 'own', label: own },
        { value: 'compare', label: text.compareView },
        { value: 'unreviewed', label: text.unreviewedView(model.reviewed.unreviewed.value.turns) },
      ]}
      onChange={(view) => view !== 'history' && choose(view)}
    />
  )
}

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
