import type { JSX } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import type { Plan, PlannedFile } from '../../shared/plan.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { Request } from '../request.ts'
import { common, describeRefusal } from '../text/index.ts'
import { turnsBehind, writeUndoRequest } from './undo-request.ts'
import { text } from './text.ts'

interface AskAgentProps extends SessionProps {
  plan: Plan
  conflicts: PlannedFile[]
  /** The conversation that has the reverted turn, if it may be another. */
  holder?: string
}

/** Leaves the preview unconfirmed, and drafts a prompt that asks the agent to settle the conflicts. */
export function AskAgent(props: AskAgentProps): JSX.Element | null {
  const { app, session, plan, conflicts, holder = session } = props
  const [request] = useState(() => new Request<string>())
  useLayoutEffect(() => () => request.cancel(), [])
  const turns = turnsBehind(conflicts, plan.subject, loadedTimeline(app.timeline(holder))?.turns ?? [])
  if (turns.length === 0) return null

  async function ask(): Promise<void> {
    await request.run((signal) => writeUndoRequest({ host: app.host, session: holder, signal }, turns, conflicts))
    if (request.value === undefined) return
    app.addToComposer(session, request.value)
    app.closeDialog()
  }

  const state = request.state.value
  return (
    <>
      <button type="button" class="link" title={text.askTip} onClick={() => void ask()}>
        {state?.status === 'loading' ? common.loading : text.ask}
      </button>
      {state?.status === 'refused' && <p role="alert">{describeRefusal(state.refusal)}</p>}
    </>
  )
}
