import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import type { Turn } from '../../shared/timeline.ts'
import type { App } from '../app.ts'
import { countFiles } from '../chat/picker.ts'
import { unwrap } from '../request.ts'
import { countsOf, withoutOthers } from '../review/list/listed.ts'
import { formatNumber } from '../text/index.ts'
import { addStyles, Icon, useRequest } from '../ui/index.ts'
import css from './attempts.css?inline'
import { type Attempt, lastTestOf, modelsOf, openingOf } from './attempts.ts'
import { text } from './text.ts'

addStyles(css)

interface FactsProps {
  app: App
  attempt: Attempt
}

/** What tells one attempt from another. Each fact has its element even if it is empty, so that rows line up. */
export function Facts({ app, attempt }: FactsProps): JSX.Element {
  const models = modelsOf(attempt).join(', ')
  const { counts, ignoredFiles = 0 } = useCounts({ app, attempt }) ?? {}
  return (
    <>
      <span class="truncate" title={models}>
        {models}
      </span>
      <span class="truncate" title={text.since(attempt.turns[0].turn)}>
        {counts && (countFiles(counts.files, ignoredFiles) || text.noChanges)}
        {!!counts?.added && <span class="added"> +{formatNumber(counts.added)}</span>}
        {!!counts?.removed && <span class="removed"> −{formatNumber(counts.removed)}</span>}
      </span>
      <LastTest attempt={attempt} />
    </>
  )
}

/** The attempt's note, or else its prompt unless all attempts have that one. */
export function Intent({ attempt, sharedPrompt }: { attempt: Attempt; sharedPrompt?: string }): JSX.Element | null {
  const { note, prompt } = openingOf(attempt)
  const said = note ? text.note(note) : prompt !== sharedPrompt && `“${prompt}”`
  return said ? (
    <span class="attempt-intent truncate" title={said}>
      {said}
    </span>
  ) : null
}

function LastTest({ attempt }: { attempt: Attempt }): JSX.Element {
  const test = lastTestOf(attempt)
  if (!test) return <span />
  const { command, outcome, isStale } = test
  const tone = isStale ? '' : { passed: 'added', failed: 'removed', unknown: '' }[outcome]
  const hints = [command, outcome === 'unknown' && text.noVerdict, isStale && text.staleHint]
  return (
    <span class={`attempt-test ${tone}`} title={hints.filter(Boolean).join('\n')}>
      {outcome !== 'unknown' && <Icon name={outcome === 'passed' ? 'check' : 'close'} size={12} />}
      <span class="truncate">
        {text.tests[outcome]}
        {isStale && ` · ${text.stale}`}
      </span>
    </span>
  )
}

type Counted = Pick<Turn, 'counts' | 'ignoredFiles'>

/** The counts of several turns cannot be added up, since they may have changed the same lines. */
function useCounts({ app, attempt: { lane, turns } }: FactsProps): Counted | undefined {
  const { session } = lane.branch
  const changing = turns.filter(({ counts }) => counts.files > 0)
  const [from, to] = changing.length > 1 ? [changing[0]?.point, changing.at(-1)?.end] : []
  const net = useRequest<Counted>([session, from])
  useEffect(() => {
    if (!from || !to) return
    const load = async (abort: AbortSignal): Promise<Counted> => {
      const files = withoutOthers(unwrap(await app.host.call('compare', { session, from, to }, abort)).files)
      return { counts: countsOf(files), ignoredFiles: countsOf(files.filter(({ gitIgnored }) => gitIgnored)).files }
    }
    void net.run(load, { keep: true })
  }, [net, to])
  if (changing.length > 1) return net.value
  // A turn without a point may have changed anything.
  return changing[0] ?? (turns.every(({ point, unreadable }) => point && !unreadable) ? turns[0] : undefined)
}
