import type { ComponentChildren, JSX } from 'preact'
import { useState } from 'preact/hooks'
import { common } from '../text/index.ts'
import { Button, Icon, RefusalNotice } from '../ui/index.ts'
import type { StoreModel } from './model.ts'
import { Section } from './parts.tsx'
import { text } from './text.ts'

const MAX_NAMED_POINTS = 5

function Task(props: {
  title: string
  how: string
  controls: ComponentChildren
  children?: ComponentChildren
}): JSX.Element {
  return (
    <div class="store-task">
      <div>
        <strong>{props.title}</strong>
        <p class="muted">{props.how}</p>
      </div>
      {props.controls}
      {props.children}
    </div>
  )
}

function HealthReport({ model }: { model: StoreModel }): JSX.Element | null {
  const state = model.health.state.value
  if (!state) return null
  if (state.status === 'refused') return <RefusalNotice refusal={state.refusal} />
  if (state.status === 'loading') {
    return (
      <p class="store-finding">
        <Icon name="spinner" /> {text.checking}
      </p>
    )
  }
  const { damaged, verified, findings } = state.value
  const problems = findings.filter(({ level }) => level !== 'ok')
  return (
    <>
      <p class={`store-finding ${damaged ? 'damage' : 'ok'}`}>
        <Icon name={damaged ? 'error' : 'shield'} />
        <strong>{damaged ? text.damaged : verified ? text.verified : text.healthy}</strong>
      </p>
      {problems.map(({ level, code, message, points = [] }) => (
        <p class={`store-finding ${level}`}>
          <Icon name={level === 'damage' ? 'error' : 'warning'} />
          <span>
            {text.findings[code] && <strong>{text.findings[code]} </strong>}
            {message}{' '}
            {points.length > 0 && (
              <span class="muted">
                {text.affects(points.length)} <code>{points.slice(0, MAX_NAMED_POINTS).join(', ')}</code>{' '}
                {points.length > MAX_NAMED_POINTS && common.more(points.length - MAX_NAMED_POINTS)}
              </span>
            )}
          </span>
        </p>
      ))}
    </>
  )
}

function PurgeForm({ model }: { model: StoreModel }): JSX.Element {
  const [path, setPath] = useState('')
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault()
        void model.propose({ kind: 'purge', path: { path: path.trim() } })
      }}
    >
      <input
        class="input"
        type="text"
        aria-label={text.purgePath}
        placeholder="config/.env"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={path}
        onInput={(event) => setPath(event.currentTarget.value)}
      />
      <Button small type="submit" variant="danger" disabled={!path.trim()}>
        {text.purgeStart}
      </Button>
    </form>
  )
}

export function Maintenance({ model }: { model: StoreModel }): JSX.Element {
  const checks = (
    <span>
      <Button small onClick={() => model.check(false)}>
        {text.quickCheck}
      </Button>
      <Button small onClick={() => model.check(true)}>
        {text.fullCheck}
      </Button>
    </span>
  )
  const cleanUp = (
    <Button small onClick={() => model.propose({ kind: 'gc' })}>
      {text.gcStart}
    </Button>
  )
  return (
    <Section title={text.maintenance}>
      <div class="store-card">
        <Task title={text.health} how={text.healthHow} controls={checks}>
          <div class="store-health" role="status">
            <HealthReport model={model} />
          </div>
        </Task>
        <Task title={text.gc} how={text.gcHow} controls={cleanUp} />
        <Task title={text.purge} how={text.purgeHow} controls={<PurgeForm model={model} />} />
      </div>
    </Section>
  )
}
