import type { JSX } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Bisection, Trial } from '../../shared/bisect.ts'
import type { Refusal } from '../../shared/refusal.ts'
import { remarksOn } from '../../shared/text/bisect.ts'
import { aside, excerpt, listed } from '../../shared/text/format.ts'
import { describeChange, describeMoment } from '../../shared/text/subjects.ts'
import { common } from '../text/index.ts'
import type { TimelineModel } from '../timeline/model.ts'
import type { TabProps } from '../timeline/StopHeader.tsx'
import { stepId, turnId } from '../timeline/stops.ts'
import { Button, Icon, IconButton, RefusalNotice } from '../ui/index.ts'
import { explain, headline } from './describe.ts'
import { text } from './text.ts'

const TITLE_LENGTH = 20
const ICONS = { pass: 'check', fail: 'close', skip: 'minus', running: 'spinner', unfinished: 'minus' } as const

/** The search's runs as they come, and then its answer. */
export function BisectPanel(props: TabProps): JSX.Element | null {
  const bisection = props.model.bisect.bisection.value
  return bisection ? <Results key={bisection.id} {...props} bisection={bisection} /> : null
}

/** Returns a function that moves the Timeline to the breaking change, if the Timeline can show that change. */
function showerOf(bisection: Bisection, timeline: TimelineModel): (() => void) | undefined {
  const { key, step, session, bad, suspects, fileCount } = bisection
  if (key) return () => void timeline.showTurn(key, step, session)
  if (bad?.title !== undefined) return undefined
  if (!bad || !fileCount || suspects?.length) return undefined
  const isBetweenTurns = bad.side === 'now' || (bad.side === 'before' && bad.step === undefined)
  if (isBetweenTurns) return () => timeline.showOutside(bad.key)
  const during = bad.key
  return during ? () => void timeline.showTurn(during) : undefined
}

function Results({ app, session, model: timeline, bisection }: TabProps & { bisection: Bisection }): JSX.Element {
  const model = timeline.bisect
  const { id, outcome, command, choices, trials, key, turn, step, title, prompt, withTest, packages } = bisection
  const [startRefusal, setStartRefusal] = useState<Refusal>()
  const refusal = startRefusal ?? bisection.refusal
  const holder = bisection.session ?? session
  const [opened, setOpened] = useState<number>()
  const [isUnfolded, setUnfolded] = useState(false)
  const show = showerOf(bisection, timeline)
  const reverted = key !== undefined && timeline.cursor.reverted.value.has(step ? stepId(key, step) : turnId(key))
  // If the change is on show just below, its header has a Revert button already.
  const needsButtons = !reverted && !(key && timeline.isShowingTurn(key, step))
  const explanation = explain(bisection)
  const isRunning = outcome === 'running'
  const showsRuns = isRunning || isUnfolded

  useEffect(() => {
    if (isRunning || model.shown === id) return
    model.shown = id
    // The header of a change offers to revert it, which does not mend a test.
    if (!withTest) show?.()
    // Today's run shows why the command fails at all.
    const needsOutput = outcome === 'fails' || outcome === 'unrunnable'
    if (needsOutput) setOpened(0)
    setUnfolded(needsOutput || opened !== undefined)
  }, [isRunning])

  return (
    <section class={`bisect ${outcome}`} aria-label={text.results}>
      <div class="bisect-row">
        <Icon name={isRunning ? 'spinner' : 'bug'} />
        <p class="bisect-headline" role="status">
          <strong>{headline(bisection)}</strong>{' '}
          <code class="truncate" title={command}>
            {command}
          </code>
        </p>
        {!isRunning && trials.length > 0 && (
          <Button small variant="ghost" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
            {text.runCount(trials.length)}
            <Icon name={isUnfolded ? 'up' : 'down'} size={14} />
          </Button>
        )}
        {isRunning && (
          <Button small onClick={() => model.end()}>
            {common.cancel}
          </Button>
        )}
        {reverted && <span class="bisect-done added">{text.reverted}</span>}
        {show && needsButtons && (
          <Button small variant="ghost" onClick={show}>
            {text.show}
          </Button>
        )}
        {turn !== undefined && title !== undefined && (
          <Button small variant="ghost" onClick={() => app.showInChat(holder, turn, bisection.call)}>
            {text.showInChat}
          </Button>
        )}
        {packages && (
          <Button
            small
            title={text.installHint(packages.line)}
            onClick={async () => setStartRefusal(await model.start({ command, ...choices, install: true }))}
          >
            {text.install}
          </Button>
        )}
        {turn !== undefined && needsButtons && !withTest && (
          <Button
            small
            variant="primary"
            onClick={() => app.openPreview(session, { kind: 'revert', from: bisection.session, turn, step })}
          >
            {text.revert(describeChange({ turn, step }))}
          </Button>
        )}
        {!isRunning && (turn === undefined || reverted || withTest) && (
          <Button small onClick={() => (model.isAsking.value = true)}>
            {text.again}
          </Button>
        )}
        {!isRunning && <IconButton icon="close" label={text.dismiss} onClick={() => model.end({ forget: true })} />}
      </div>
      {title !== undefined && <p class="bisect-explanation">{text.inConversation(title, prompt ?? '')}</p>}
      {explanation.length > 0 && <p class="bisect-explanation">{explanation.join(' ')}</p>}
      {refusal && <RefusalNotice refusal={refusal} />}
      {showsRuns && <Trials trials={trials} isRunning={isRunning} opened={opened} onOpen={setOpened} />}
      {showsRuns && opened !== undefined && trials[opened] && <Output key={opened} trial={trials[opened]} />}
    </section>
  )
}

interface TrialsProps {
  trials: Trial[]
  isRunning: boolean
  opened: number | undefined
  onOpen(index: number | undefined): void
}

function Trials({ trials, isRunning, opened, onOpen }: TrialsProps): JSX.Element {
  return (
    <ul class="bisect-trials" aria-label={text.runs}>
      {trials.map((trial, index) => {
        const verdict = trial.verdict ?? (isRunning ? 'running' : 'unfinished')
        const label = text.run(text.verdicts[verdict], describeMoment(trial)) + aside(listed(remarksOn(trial)))
        return (
          <li key={index}>
            <button
              type="button"
              class={`bisect-trial ${verdict}`}
              title={label}
              aria-label={label}
              aria-expanded={opened === index}
              onClick={() => onOpen(opened === index ? undefined : index)}
            >
              <Icon name={ICONS[verdict]} size={12} />
              {describeMoment({ ...trial, title: undefined })}
              {trial.title && ` · ${excerpt(trial.title, TITLE_LENGTH)}`}
            </button>
          </li>
        )
      })}
    </ul>
  )
}

/** A run's output, which stays scrolled to its end as a terminal does. */
function Output({ trial }: { trial: Trial }): JSX.Element {
  const { output, exitCode } = trial
  const exit = typeof exitCode === 'number' ? [text.exit(exitCode)] : []
  const pane = useRef<HTMLPreElement>(null)
  useLayoutEffect(() => pane.current?.scrollTo({ top: pane.current.scrollHeight }), [output])
  return (
    <pre ref={pane} class="bisect-output" role="log" aria-label={describeMoment(trial)} tabIndex={0}>
      {output.trimEnd() || text.noOutput}
      <span class="muted">{`\n${listed([...exit, ...remarksOn(trial)])}`}</span>
    </pre>
  )
}
