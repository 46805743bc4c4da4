import type { JSX } from 'preact'
import type { Plan, PlannedFile } from '../../shared/plan.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { common, describeRefusal } from '../text/index.ts'
import { Link, useRequest } from '../ui/index.ts'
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
  const request = useRequest<string>()
  const turns = turnsBehind(conflicts, plan.subject, loadedTimeline(app.timeline(holder))?.turns ?? [])
  if (turns.length === 0) return null

  async function ask(): Promise<void> {
    await request.run((signal) => writeUndoRequest({ host: app.host, session: holder, signal }, turns, conflicts))
    if (request.value === undefined) return
    app.addToComposer(session, request.value)
    app.closeDialog()
  }

  return (
    <>
      <Link title={text.askTip} onClick={() => void ask()}>
        {request.isLoading ? common.loading : text.ask}
      </Link>
      {request.refusal && <p role="alert">{describeRefusal(request.refusal)}</p>}
    </>
  )
}
