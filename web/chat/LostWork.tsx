import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { lostWords, recoveryOf } from '../../shared/lost-work.ts'
import type { Turn } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { nameSome } from '../text/index.ts'
import { Button, Icon } from '../ui/index.ts'
import { text } from './text.ts'

/** Says that a turn destroyed work of the user's, and brings it back. */
export function LostWork({ app, session, turn }: SessionProps & { turn: Turn }): JSX.Element | null {
  const [isBusy, setBusy] = useState(false)
  if (!turn.lost) return null

  /** The preview opens only if there is something to decide or to explain. */
  async function restore(): Promise<void> {
    const request = recoveryOf(turn)
    const planned = request.paths && (await app.host.call('plan', { session, request }))
    const plan = planned?.ok ? planned.value : undefined
    const isPlain = plan && plan.files.length > 0 && plan.files.every(({ selected }) => selected)
    const applied = isPlain && (await app.host.call('apply', { session, plan: plan.id, destination: { kind: 'here' } }))
    if (applied && applied.ok) app.follow(session, applied.value)
    else app.openPreview(session, request)
  }

  function onClick(): void {
    setBusy(true)
    void restore().finally(() => setBusy(false))
  }

  return (
    <div class="lost-work" role="status">
      <Icon name="warning" size={14} />
      <span>{lostWords.lost(turn.turn, nameSome(turn.lost.paths, turn.lost.files))}</span>
      <Button small disabled={isBusy} onClick={onClick}>
        {text.restoreLost}
      </Button>
    </div>
  )
}
