import type { JSX } from 'preact'
import type { Finding } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { common, describeProblem } from '../text/index.ts'
import { Button, Icon, RefusalNotice } from '../ui/index.ts'
import type { StoreModel } from './model.ts'
import { text } from './text.ts'

const MAX_NAMED = 12

export function RepairButton({ model }: { model: StoreModel }): JSX.Element {
  const isBusy = model.repairing.value
  return (
    <Button
      small
      variant="primary"
      icon={isBusy ? 'spinner' : undefined}
      aria-disabled={isBusy}
      onClick={() => model.check('repair')}
    >
      {text.repair}
    </Button>
  )
}

function Affected({ points = [], turns = [] }: Finding): JSX.Element | null {
  if (points.length === 0) return null
  const named = turns.length > 0 ? turns.map(({ turn, title }) => text.turnOf(turn, visibleName(title))) : points
  return (
    <span class="muted">
      {text.affects(points.length)} {named.slice(0, MAX_NAMED).join(', ')}{' '}
      {named.length > MAX_NAMED && common.more(named.length - MAX_NAMED)}
    </span>
  )
}

export function HealthReport({ model }: { model: StoreModel }): JSX.Element | null {
  const state = model.health.state.value
  if (!state) return null
  if (state.status === 'refused') return <RefusalNotice refusal={state.refusal} />
  if (state.status === 'loading') {
    return (
      <p class="store-finding">
        <Icon name="spinner" /> {model.repairing.value ? text.repairing : text.checking}
      </p>
    )
  }
  const { damaged, unchecked, check, findings } = state.value
  const wasRepaired = findings.some(({ code }) => code === 'repaired')
  const sound = wasRepaired ? text.repaired : check === 'quick' ? text.healthy : text.verified
  const [tone, icon, verdict] = unchecked
    ? (['warning', 'warning', text.unchecked] as const)
    : damaged
      ? (['damage', 'error', text.damaged] as const)
      : (['ok', 'shield', sound] as const)
  return (
    <>
      <p class={`store-finding ${tone}`}>
        <Icon name={icon} />
        <strong>{verdict}</strong>
        {damaged && <RepairButton model={model} />}
      </p>
      {findings
        .filter(({ level, code }) => level !== 'ok' || code === 'repaired')
        .map((finding) => (
          <p class={`store-finding ${finding.level}`}>
            <Icon name={({ ok: 'info', warning: 'warning', damage: 'error' } as const)[finding.level]} />
            <span>
              {describeProblem(finding.problem)} <Affected {...finding} />
            </span>
          </p>
        ))}
    </>
  )
}
