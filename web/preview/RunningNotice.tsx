import type { ComponentChildren, JSX } from 'preact'
import type { Running } from '../../shared/plan.ts'
import { Checkbox, Notice } from '../ui/index.ts'
import type { PreviewModel } from './model.ts'
import { text } from './text.ts'

/** What runs in the workspace, and whether confirming stops it. */
export function RunningNotice({ model }: { model: PreviewModel }): JSX.Element | null {
  const running = model.running.value
  if (running.length === 0) return <SourceNotice model={model} />
  const toStop = model.toStop.value
  const isElsewhere = toStop.some((work) => work.process !== undefined)
  const stops = toStop.length === running.length ? text.running : text.runningSome
  return (
    <Notice tone={toStop.length > 0 ? 'warning' : 'info'}>
      {isElsewhere ? text.runningElsewhere : toStop.length > 0 ? stops : text.runningLeft}{' '}
      <ul class="preview-running" inert={model.activity.value === 'applying'}>
        {running.map((work) => (
          <Work work={work}>
            {work.kind === 'job' && (
              <Checkbox
                label={text.leaveRunning}
                checked={model.isLeft(work)}
                onChange={(leave) => model.leaveRunning(work.label, leave)}
              />
            )}
          </Work>
        ))}
      </ul>
    </Notice>
  )
}

/** A rewind of the conversation alone leaves that conversation's work running. */
function SourceNotice({ model }: { model: PreviewModel }): JSX.Element | null {
  const stillRunning = model.ready.value?.plan.stillRunning
  if (!stillRunning?.length) return null
  const stops = model.stopsSource.value
  return (
    <Notice tone="warning">
      {stops ? text.running : text.goesOn}{' '}
      <ul class="preview-running" inert={model.activity.value === 'applying'}>
        {stillRunning.map((work) => (
          <Work work={work} />
        ))}
        <li>
          <Checkbox label={text.stopSource} checked={stops} onChange={(stop) => (model.stopsSource.value = stop)} />
        </li>
      </ul>
    </Notice>
  )
}

function Work({ work, children }: { work: Running; children?: ComponentChildren }): JSX.Element {
  const { kind, label, process } = work
  return (
    <li>
      <strong>{text.runningKinds[kind]}</strong>
      <span class="truncate" title={label}>
        {kind === 'job' ? <code>{label}</code> : label}
      </span>
      {process !== undefined && <span>({text.process(process)})</span>}
      {children}
    </li>
  )
}
