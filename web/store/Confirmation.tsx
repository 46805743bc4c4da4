import type { JSX } from 'preact'
import type { Removal } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { common } from '../text/index.ts'
import { Button, Dialog, Loading, Notice, Refused, RefusalNotice } from '../ui/index.ts'
import { describeForecast } from './consequences.ts'
import type { Action, StoreModel } from './model.ts'
import { PathList } from './parts.tsx'
import { text } from './text.ts'

function Forecast({ action, removal }: { action: Action; removal: Removal }): JSX.Element {
  const forecast = describeForecast(action, removal)
  return (
    <>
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

/** Says what an action frees and what is lost, before anything is removed. */
export function Confirmation({ action, model }: { action: Action; model: StoreModel }): JSX.Element {
  const forecast = model.forecast.state.value
  const outcome = model.outcome.state.value
  const { removing } = model
  const subject = action.kind === 'delete' ? action.title : action.kind === 'purge' && visibleName(action.path.path)
  return (
    <Dialog title={text.titles[action.kind]} locked={removing} onClose={() => model.dismiss()}>
      <div class="dialog-body store-confirmation" aria-live="polite">
        {subject && <p class="store-subject">{subject}</p>}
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
          aria-disabled={removing || forecast?.status !== 'ready'}
          onClick={() => model.confirm()}
        >
          {removing ? text.working : text.confirm[action.kind]}
        </Button>
      </div>
    </Dialog>
  )
}
