import type { JSX } from 'preact'
import type { Removal } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { common } from '../text/index.ts'
import { Button, Dialog, Loading, Notice, Refused, RefusalNotice } from '../ui/index.ts'
import { describeForecast, subjectsOf, titleOf } from './consequences.ts'
import type { Action, StoreModel } from './model.ts'
import { PathList, ShortList } from './parts.tsx'
import { text } from './text.ts'

function Forecast({ action, removal }: { action: Action; removal: Removal }): JSX.Element {
  if (removal.pathCount === 0) return <Notice tone="warning">{text.noneHeld}</Notice>
  const forecast = describeForecast(action, removal)
  const { paths = [], pathCount = 0 } = removal
  const isJustThat = action.kind === 'purge' && pathCount === 1 && paths[0]?.path === action.path.path
  return (
    <>
      {pathCount > 0 && !isJustThat && (
        <div>
          <p class="muted">{text.matches(pathCount)}</p>
          <PathList paths={paths} />
        </div>
      )}
      <dl class="store-forecast">
        {(['frees', 'lost', 'stays'] as const)
          .filter((name) => forecast[name].length > 0)
          .map((name) => (
            <div class={name === 'lost' && removal.points > 0 ? 'loss' : undefined}>
              <dt>{text[name]}</dt>
              {forecast[name].map((sentence) => (
                <dd>{sentence}</dd>
              ))}
            </div>
          ))}
      </dl>
      {removal.sameContent.length > 0 && (
        <Notice tone="warning">
          <p>{text.sameContent}</p>
          <PathList paths={removal.sameContent} />
        </Notice>
      )}
    </>
  )
}

/** Names both folders, since their histories become one for good. */
export function RelinkConfirmation({ model }: { model: StoreModel }): JSX.Element | null {
  const relink = model.proposedRelink.value
  if (!relink) return null
  const close = (): void => void (model.proposedRelink.value = undefined)
  return (
    <Dialog title={text.relinkTitle} onClose={close}>
      <div class="dialog-body stacked">
        <dl class="store-forecast">
          <div>
            <dt>{text.relinkFrom}</dt>
            <dd>{visibleName(relink.from)}</dd>
          </div>
          <div>
            <dt>{text.relinkTo}</dt>
            <dd>{visibleName(relink.to)}</dd>
          </div>
        </dl>
        <Notice tone="warning">{text.relinkWarning}</Notice>
      </div>
      <div class="dialog-actions">
        <Button onClick={close}>{common.cancel}</Button>
        <Button variant="primary" onClick={() => model.adjust({ kind: 'relink', path: { path: relink.from } })}>
          {text.relink}
        </Button>
      </div>
    </Dialog>
  )
}

/** Says what an action frees and what is lost, before anything is removed. */
export function Confirmation({ action, model }: { action: Action; model: StoreModel }): JSX.Element {
  const forecast = model.forecast.state.value
  const outcome = model.outcome.state.value
  const { removing } = model
  const subjects = subjectsOf(action).map((subject) => <li>{subject}</li>)
  return (
    <Dialog title={titleOf(action)} locked={removing} onClose={() => model.dismiss()}>
      <div class="dialog-body stacked" aria-live="polite">
        {subjects.length > 0 && <ShortList class="store-subject" items={subjects} />}
        {forecast?.status === 'loading' && <Loading label={text.forecasting} />}
        {forecast?.status === 'refused' && <Refused refusal={forecast.refusal} onRetry={() => model.propose(action)} />}
        {forecast?.status === 'ready' && <Forecast action={action} removal={forecast.value} />}
        {outcome?.status === 'refused' && <RefusalNotice refusal={outcome.refusal} />}
      </div>
      <div class="dialog-actions">
        <Button disabled={removing} onClick={() => model.dismiss()}>
          {common.cancel}
        </Button>
        <Button
          variant={action.kind === 'gc' ? 'primary' : 'danger'}
          icon={removing ? 'spinner' : undefined}
          aria-disabled={!model.canConfirm}
          onClick={() => model.confirm()}
        >
          {removing ? text.working : text.confirm[action.kind]}
        </Button>
      </div>
    </Dialog>
  )
}
