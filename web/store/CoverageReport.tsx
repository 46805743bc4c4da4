import type { JSX } from 'preact'
import { linesToCover } from '../../shared/advice.ts'
import type { Status } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { adviseOnReason, describeProblem, describeReason, formatBytes, formatNumber } from '../text/index.ts'
import { Command, Icon, Notice } from '../ui/index.ts'
import { groupByReason } from './figures.ts'
import { PathList, Section, ShortList } from './parts.tsx'
import { text } from './text.ts'

function Oversized({ status }: { status: Status }): JSX.Element {
  const items = status.oversized.map(({ path, bytes }) => (
    <li>
      <code>{visibleName(path)}</code> <span class="muted">{formatBytes(bytes)}</span>
    </li>
  ))
  return (
    <div class="store-paths store-advice">
      <ShortList items={items} />
      <p>{text.pasteLines(visibleName(status.settingsFile))}</p>
      <Command line={linesToCover(status).join('\n')} />
    </div>
  )
}

function Repository({ repository }: Pick<Status, 'repository'>): JSX.Element | null {
  if (!repository) return null
  const { limit, reason, gone } = repository
  if (reason) return <p>{text.notHeld[reason](formatBytes(limit))}</p>
  return <p>{gone ? text.heldAndGone : text.held}</p>
}

export function CoverageReport({ status }: { status: Status }): JSX.Element {
  const { files, bytes, reduced, unprotected, unprotectedCount, watch, folderGone } = status.coverage
  if (folderGone) {
    return (
      <Section title={text.coverage}>
        <Notice tone="warning">{text.nothingToCover}</Notice>
      </Section>
    )
  }
  return (
    <Section title={text.coverage}>
      <p>
        {text.covered(files, formatBytes(bytes))}{' '}
        {unprotectedCount > 0 ? text.uncovered(unprotectedCount) : !reduced && text.allCovered}{' '}
        {unprotectedCount > unprotected.length && text.listed(unprotected.length)}
      </p>
      <Repository repository={status.repository} />
      {reduced && <Notice tone="warning">{text.reduced}</Notice>}
      {status.rulesOutlastFile && <Notice tone="warning">{text.rulesOutlastFile}</Notice>}
      {unprotected.length > 0 && (
        <div class="store-card">
          {groupByReason(unprotected).map(({ reason, expected, paths }) => {
            const hasSizes = reason === 'too-large' && status.oversized.length > 0
            const advice = hasSizes ? text.overLimit(formatBytes(status.maxFileBytes)) : adviseOnReason({ reason })
            return (
              <details key={reason} class={expected ? 'store-reason' : 'store-reason warning'} open={!expected}>
                <summary>
                  <Icon name={expected ? 'info' : 'warning'} />
                  <span>
                    <strong>{describeReason({ reason })}</strong> <span class="muted">{advice}</span>
                  </span>
                  <span class="muted">{formatNumber(paths.length)}</span>
                  <Icon name="down" size={14} />
                </summary>
                {hasSizes ? <Oversized status={status} /> : <PathList paths={paths} />}
              </details>
            )
          })}
        </div>
      )}
      <p class="store-footnote">
        {watch.watching ? text.watching : text.walking} {watch.reason && describeProblem(watch.reason)}
      </p>
    </Section>
  )
}
