import type { JSX } from 'preact'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import type { SessionProps } from '../app.ts'
import { addStyles, Icon, Loading, Refused } from '../ui/index.ts'
import { Maintenance } from './Maintenance.tsx'
import { Confirmation } from './Confirmation.tsx'
import { describeOutcome } from './consequences.ts'
import { CoverageReport } from './CoverageReport.tsx'
import { ByConversation, ByWorkspace, Totals } from './DiskUse.tsx'
import { StoreModel } from './model.ts'
import css from './store.css?inline'
import { text } from './text.ts'

addStyles(css)

/** What the store takes and protects, and the ways to look after it. */
export function StorePanel({ app, session }: SessionProps): JSX.Element {
  const model = useMemo(() => new StoreModel(app.host, session, () => app.timeline(session).refresh()), [app, session])
  useLayoutEffect(() => {
    void model.refresh()
    return () => model.dispose()
  }, [model])

  const status = model.status.state.value
  const action = model.proposed.value
  const outcome = model.outcome.value
  return (
    <div class="store">
      {status?.status === 'ready' ? (
        <>
          <Totals usage={status.value.usage} />
          <ByConversation usage={status.value.usage} session={session} model={model} />
          <ByWorkspace usage={status.value.usage} />
          <CoverageReport coverage={status.value.coverage} />
        </>
      ) : status?.status === 'refused' ? (
        <Refused refusal={status.refusal} onRetry={() => model.refresh()} />
      ) : (
        <Loading label={text.measuring} />
      )}
      {/* Also without a status, since a store that cannot give one is most in need of a check. */}
      <Maintenance model={model} />
      <div class="store-outcome" role="status">
        {outcome && (
          <p>
            <Icon name={outcome.removal.unfinished === undefined ? 'check' : 'warning'} />
            {describeOutcome(outcome.action, outcome.removal)}
          </p>
        )}
      </div>
      {action && <Confirmation action={action} model={model} />}
    </div>
  )
}
