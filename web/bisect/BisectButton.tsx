import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { DEFAULT_TIMEOUT_SECONDS, MAX_COMMAND_LENGTH, MAX_TIMEOUT_SECONDS } from '../../shared/bisect.ts'
import type { Refusal } from '../../shared/refusal.ts'
import { excerpt } from '../../shared/text/format.ts'
import { describeMoment } from '../../shared/text/subjects.ts'
import { common } from '../text/index.ts'
import { addStyles, Button, Checkbox, Dialog, RefusalNotice, Tooltip } from '../ui/index.ts'
import css from './bisect.css?inline'
import type { BisectModel } from './model.ts'
import { text } from './text.ts'

addStyles(css)

const PROMPT_LENGTH = 50

export function BisectButton({ model }: { model: BisectModel }): JSX.Element | null {
  if (!model.timeline.value?.turns.some(({ point }) => point)) return null
  const isRunning = model.bisection.value?.outcome === 'running'
  return (
    <>
      <Tooltip text={text.actionHint}>
        <Button
          small
          variant="ghost"
          icon="bug"
          class="bisect-button"
          aria-label={text.action}
          aria-disabled={isRunning}
          onClick={() => (model.isAsking.value = !isRunning)}
        >
          <span>{text.action}</span>
        </Button>
      </Tooltip>
      {model.isAsking.value && <StartDialog model={model} />}
    </>
  )
}

function StartDialog({ model }: { model: BisectModel }): JSX.Element {
  const [command, setCommand] = useState(() => model.suggestion)
  const earlier = model.bisection.peek()?.choices ?? {}
  const [good, setGood] = useState(String(earlier.good ?? ''))
  const [ownTests, setOwnTests] = useState(earlier.ownTests ?? false)
  const [carry, setCarry] = useState(earlier.carry?.join('\n') ?? '')
  const [seconds, setSeconds] = useState(String(earlier.timeout ?? ''))
  const [isStarting, setStarting] = useState(false)
  const [refusal, setRefusal] = useState<Refusal>()
  const { turns = [], marks = [] } = model.timeline.value ?? {}
  const starts = [
    ...turns.map(({ turn, point, prompt }) => ({
      point,
      label: `${describeMoment({ side: 'before', turn })} · ${excerpt(prompt, PROMPT_LENGTH)}`,
    })),
    ...marks.flatMap(({ point, name }) => (name ? { point, label: describeMoment({ side: 'point', name }) } : [])),
  ].filter(({ point }) => point)
  // A typed search may have named its start in another way.
  if (earlier.good && !starts.some(({ point }) => point === earlier.good)) {
    starts.push({ point: String(earlier.good), label: String(earlier.good) })
  }
  const close = (): void => void (model.isAsking.value = false)

  useEffect(() => {
    if (!command) void model.projectCommand().then((found) => setCommand((typed) => typed || found))
  }, [model])

  async function start(event: Event): Promise<void> {
    event.preventDefault()
    if (isStarting || !command.trim()) return
    setStarting(true)
    const patterns = ownTests ? [] : carry.split('\n').flatMap((line) => line.trim() || [])
    const choices = { good: good || undefined, ownTests, carry: patterns, timeout: Number(seconds) || undefined }
    setRefusal(await model.start({ command, install: earlier.install, ...choices }))
    setStarting(false)
  }

  return (
    <Dialog title={text.action} onClose={close}>
      <form onSubmit={start}>
        <div class="dialog-body stacked bisect-form">
          <p class="muted">{text.about}</p>
          <label>
            {text.command}
            <input
              class="input"
              autofocus
              spellcheck={false}
              autocomplete="off"
              placeholder="npm test"
              maxLength={MAX_COMMAND_LENGTH}
              value={command}
              onInput={(event) => setCommand(event.currentTarget.value)}
            />
          </label>
          <small class="muted">{text.exitCodes}</small>
          <label>
            {text.good}
            <select class="input" value={good} onChange={(event) => setGood(event.currentTarget.value)}>
              <option value="">{text.beginning}</option>
              {starts.map(({ point, label }) => (
                <option key={point} value={point}>
                  {label}
                </option>
              ))}
            </select>
          </label>
          <details open={Boolean(earlier.ownTests || earlier.carry?.length || earlier.timeout)}>
            <summary>{text.more}</summary>
            <Checkbox label={text.todaysTests} checked={!ownTests} onChange={(isOn) => setOwnTests(!isOn)} />
            <label>
              {text.carry}
              <textarea
                class="input"
                rows={2}
                spellcheck={false}
                disabled={ownTests}
                placeholder={'scripts/check.sh\n!test/fixtures'}
                value={carry}
                onInput={(event) => setCarry(event.currentTarget.value)}
              />
            </label>
            <label>
              {text.timeout}
              <input
                class="input"
                type="number"
                min={1}
                max={MAX_TIMEOUT_SECONDS}
                placeholder={String(DEFAULT_TIMEOUT_SECONDS)}
                value={seconds}
                onInput={(event) => setSeconds(event.currentTarget.value)}
              />
            </label>
          </details>
          {refusal && <RefusalNotice refusal={refusal} />}
        </div>
        <div class="dialog-actions">
          <Button onClick={close}>{common.cancel}</Button>
          <Button type="submit" variant="primary" disabled={isStarting || !command.trim()}>
            {text.start}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
