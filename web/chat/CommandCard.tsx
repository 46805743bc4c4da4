import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { visibleName } from '../paths.ts'
import { Icon } from '../ui/index.ts'
import { addStyles } from '../ui/styles.ts'
import { type AnswerLine, foldLists, isFold, readAnswer } from './answer.ts'
import css from './command-card.css?inline'
import { text } from './text.ts'

addStyles(css)

export interface TypedCommand {
  name: string | null
  args: string | null
  /** Nothing while it runs. */
  outcome: { kind: 'success' | 'error'; text?: string } | null
}

function Line({ indent, pieces, diff }: AnswerLine): JSX.Element {
  const kind = diff ? `patch ${diff}` : indent > 0 ? 'row' : ''
  return (
    <div class={`answer-line ${kind}`} style={{ marginLeft: `${indent}ch` }}>
      {pieces.map(({ words, isCode }) => (isCode ? <code>{words}</code> : words))}
    </div>
  )
}

/** A typed command with its whole answer. The shell's own card shows only the start of the first line. */
export function CommandCard({ name, args, outcome }: TypedCommand): JSX.Element {
  const [isUnfolded, setUnfolded] = useState(false)
  const lines = readAnswer(outcome?.text ?? '')
  const command = visibleName(`/${name}${args ?? ''}`.replace(/\s+/g, ' ').trim())
  const state = outcome?.kind ?? 'running'
  return (
    <div class={`command-card ${state}`} role="group" aria-label={command}>
      <div class="command-card-head">
        <Icon name={({ running: 'spinner', success: 'check', error: 'error' } as const)[state]} />
        <code>{command}</code>
        {state !== 'success' && <span class="command-card-state">{text.commandStates[state]}</span>}
      </div>
      {outcome?.text && (
        <div class="command-card-answer">
          {(isUnfolded ? lines : foldLists(lines)).map((line) =>
            isFold(line) ? (
              <button type="button" class="link" onClick={() => setUnfolded(true)}>
                {text.showLines(line.hidden)}
              </button>
            ) : (
              <Line {...line} />
            ),
          )}
        </div>
      )}
    </div>
  )
}
