import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { MAX_COMMAND_LENGTH } from '../../shared/bisect.ts'
import type { Refusal } from '../../shared/refusal.ts'
import { excerpt } from '../../shared/text/format.ts'
import { describeMoment } from '../../shared/text/subjects.ts'
import type { SessionProps } from '../app.ts'
import { common } from '../text/index.ts'
import { addStyles, Button, Dialog, RefusalNotice, Tooltip } from '../ui/index.ts'
import css from './bisect.css?inline'
import { type BisectModel, bisectOf } from './model.ts'
import { text } from './text.ts'

addStyles(css)

const PROMPT_LENGTH = 50

export function BisectButton({ app, session }: SessionProps): JSX.Element | null {
  const model = bisectOf(app, session)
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
  const [good, setGood] = useState('')
  const [isStarting, setStarting] = useState(false)
  const [refusal, setRefusal] = useState<Refusal>()
  const { turns = [], marks = [] } = model.timeline.value ?? {}
  const close = (): void => void (model.isAsking.value = false)

  async function start(event: Event): Promise<void> {
    event.preventDefault()
    if (isStarting || !command.trim()) return
    setStarting(true)
    setRefusal(await model.start({ command, good: good || undefined }))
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
          <small class="muted">
            {text.exitCodes} {text.sharedPackages}
          </small>
          <label>
            {text.good}
            <select class="input" value={good} onChange={(event) => setGood(event.currentTarget.value)}>
              {turns
                .filter(({ point }) => point)
                .map(({ turn, point, prompt }, index) => (
                  <option key={point} value={index === 0 ? '' : point}>
                    {describeMoment({ side: 'before', turn })} · {excerpt(prompt, PROMPT_LENGTH)}
                  </option>
                ))}
              {marks
                .filter(({ name }) => name)
                .map(({ point, name }) => (
                  <option key={point} value={point}>
                    {describeMoment({ side: 'point', name })}
                  </option>
                ))}
            </select>
          </label>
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
