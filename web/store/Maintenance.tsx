import type { ComponentChildren, JSX, RenderableProps } from 'preact'
import { useState } from 'preact/hooks'
import { visibleName } from '../paths.ts'
import { Button } from '../ui/index.ts'
import { HealthReport } from './HealthReport.tsx'
import type { StoreModel } from './model.ts'
import { Section, ShortList } from './parts.tsx'
import { text } from './text.ts'

function Task(props: RenderableProps<{ title: string; how: string; controls: ComponentChildren }>): JSX.Element {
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
        placeholder="*.pem"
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

function Purged({ model }: { model: StoreModel }): JSX.Element | null {
  const items = (model.status.value?.purged ?? []).map((path) => (
    <li key={path.path}>
      <code class="truncate">{visibleName(path.path)}</code>
      <span class="store-tag">{text.keptOut}</span>
      <span class="store-detail" />
      <Button
        small
        aria-label={`${text.lift} ${visibleName(path.path)}`}
        onClick={() => model.adjust({ kind: 'lift', path })}
      >
        {text.lift}
      </Button>
    </li>
  ))
  return items.length > 0 ? <ShortList class="store-rows store-purged" items={items} /> : null
}

export function Maintenance({ model }: { model: StoreModel }): JSX.Element {
  const checks = (
    <span>
      <Button small onClick={() => model.check('quick')}>
        {text.quickCheck}
      </Button>
      <Button small onClick={() => model.check('full')}>
        {text.fullCheck}
      </Button>
    </span>
  )
  const cleanUp = (
    <span>
      <Button small onClick={() => model.propose({ kind: 'gc' })}>
        {text.gcStart}
      </Button>
      <Button small onClick={() => model.propose({ kind: 'gc', all: true })}>
        {text.gcAll}
      </Button>
    </span>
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
        <Task title={text.purge} how={text.purgeHow} controls={<PurgeForm model={model} />}>
          <Purged model={model} />
        </Task>
      </div>
    </Section>
  )
}
