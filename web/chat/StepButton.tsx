import type { JSX } from 'preact'
import type { Target } from '../../shared/plan.ts'
import type { Turn } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { common, defineText } from '../text/index.ts'
import { Button, Tooltip } from '../ui/index.ts'

// Not in the folder's `text.ts`, which loads with the shell.
const text = defineText({
  en: { tip: 'Keep the earlier steps, and go on from here\nYou see what would change first.' },
  zh: { tip: '保留之前的步骤，从这里继续\n会先显示将要发生的变化。' },
})

/** The step that made the call, or that the steering message came before. A step without a point offers nothing. */
function findStep(turns: Turn[], id: string): { number: string; target: Target } | undefined {
  for (const { turn, point, running, steps, steering } of turns) {
    const calling = steps.find(({ calls }) => calls?.includes(id))
    const step = calling?.step ?? steering?.find((message) => message.id === id)?.step
    if (step === undefined) continue
    const number = `${turn}.${step}`
    const target = calling?.before ?? (point && (running || !calling) ? number : undefined)
    return target === undefined ? undefined : { number, target }
  }
  return undefined
}

/** Rewinds to before the step of a row in the chat. */
export function StepButton({ app, session, id }: SessionProps & { id: string }): JSX.Element | null {
  const step = findStep(loadedTimeline(app.timeline(session))?.turns ?? [], id)
  if (!step) return null
  return (
    <Tooltip above text={text.tip}>
      <Button
        class="step-button"
        variant="ghost"
        small
        icon="rewind"
        onClick={() => app.openPreview(session, { kind: 'rewind', target: step.target })}
      >
        {common.rewindToStep(step.number)}
      </Button>
    </Tooltip>
  )
}
