import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import type { Status } from '../../shared/store.ts'
import type { SessionProps } from '../app.ts'
import { visibleName } from '../paths.ts'
import { describeRefusal, formatBytes, nameSome } from '../text/index.ts'
import { addStyles, Icon, Loading, Notice, Refused } from '../ui/index.ts'
import { Confirmation, RelinkConfirmation } from './Confirmation.tsx'
import { describeOutcome } from './consequences.ts'
import { ByConversation } from './Conversations.tsx'
import { CoverageReport } from './CoverageReport.tsx'
import { ByWorkspace, LargestFiles, Totals } from './DiskUse.tsx'
import { RepairButton } from './HealthReport.tsx'
import { Maintenance } from './Maintenance.tsx'
import { type Action, StoreModel } from './model.ts'
import css from './store.css?inline'
import { text } from './text.ts'

addStyles(css)

function Report({ status, session, model }: { status: Status; session: string; model: StoreModel }): JSX.Element {
  const { usage, maxStoreBytes = Infinity } = status
  return (
    <>
      {usage.diskBytes > maxStoreBytes && (
        <Notice tone="warning">{text.overStoreLimit(formatBytes(maxStoreBytes))}</Notice>
      )}
      <Totals status={status} />
      {status.lacksShares ? (
        <Loading label={text.measuringShares} />
      ) : (
        <ByConversation status={status} session={session} model={model} />
      )}
      <LargestFiles status={status} model={model} />
      <ByWorkspace usage={usage} model={model} />
      <CoverageReport status={status} />
    </>
  )
}

function latestOutcome({ outcome, adjusted }: StoreModel): { message: string; isDone: boolean } | undefined {
  if (adjusted.refusal) return { message: describeRefusal(adjusted.refusal), isDone: false }
  if (adjusted.value) {
    const { kind, path, excluded = [] } = adjusted.value
    const message = text.done[kind](visibleName(path.path))
    if (excluded.length > 0)
      return { message: `${message} ${text.heldThoughExcluded(nameSome(excluded))}`, isDone: false }
    return { message, isDone: kind !== 'stillExcluded' }
  }
  return outcome.value && describeOutcome(outcome.value.action, outcome.value.removal)
}

/** Shows what the store takes and covers, and the ways to look after it. It opens by confirming `proposal`, if given. */
export function StorePanel({ app, session, proposal }: SessionProps & { proposal?: Action }): JSX.Element {
  const model = useMemo(() => new StoreModel(app.host, session, () => app.timeline(session).refresh()), [app, session])
  useLayoutEffect(() => {
    void model.refresh()
    if (proposal) void model.propose(proposal)
    return () => model.dispose()
  }, [model, proposal])

  const status = model.status.state.value
  const action = model.proposed.value
  const outcome = latestOutcome(model)
  const isDamaged = model.isDamaged && !model.health.value
  // A repair can be started at the top of the panel, but its report is at the bottom, and moves further down when the
  // status arrives.
  const root = useRef<HTMLDivElement>(null)
  const repair = model.health.value?.check === 'repair' && model.health.value
  useLayoutEffect(() => {
    if (repair) root.current?.querySelector('.store-health')?.scrollIntoView({ block: 'center' })
  }, [repair, status?.status])
  return (
    <div class="store" ref={root}>
      {isDamaged && (
        <Notice tone="error">
          <div class="store-damage">
            <p>
              <strong>{text.damaged}</strong> {text.repairHow}
            </p>
            <RepairButton model={model} />
          </div>
        </Notice>
      )}
      {status?.status === 'ready' ? (
        <Report status={status.value} session={session} model={model} />
      ) : status?.status === 'refused' ? (
        !model.isDamaged && <Refused refusal={status.refusal} onRetry={() => model.refresh()} />
      ) : (
        <Loading label={text.measuring} />
      )}
      {/* Also without a status, since a store that cannot give one is most in need of a check. */}
      <Maintenance model={model} />
      <div class="store-outcome" role="status">
        {outcome && (
          <p>
            <Icon name={outcome.isDone ? 'check' : 'warning'} />
            {outcome.message}
          </p>
        )}
      </div>
      {action && <Confirmation action={action} model={model} />}
      <RelinkConfirmation model={model} />
    </div>
  )
}
