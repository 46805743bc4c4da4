import type { JSX } from 'preact'
import type { Coverage } from '../../shared/store.ts'
import { adviseOnReason, describeReason, formatBytes, formatNumber } from '../text/index.ts'
import { Icon, Notice } from '../ui/index.ts'
import { groupByReason } from './figures.ts'
import { PathList, Section } from './parts.tsx'
import { text } from './text.ts'

export function CoverageReport({ coverage }: { coverage: Coverage }): JSX.Element {
  const { files, bytes, unprotected, unprotectedCount, watch } = coverage
  return (
    <Section title={text.coverage}>
      <p>
        {text.covered(files, formatBytes(bytes))}{' '}
        {unprotectedCount > 0 ? text.uncovered(unprotectedCount) : !coverage.reduced && text.allCovered}{' '}
        {unprotectedCount > unprotected.length && text.listed(unprotected.length)}
      </p>
      {coverage.reduced && <Notice tone="warning">{text.reduced}</Notice>}
      {unprotected.length > 0 && (
        <div class="store-card">
          {groupByReason(unprotected).map(({ reason, expected, paths }) => (
            <details key={reason} class={expected ? 'store-reason' : 'store-reason warning'} open={!expected}>
              <summary>
                <Icon name={expected ? 'info' : 'warning'} />
                <span>
                  <strong>{describeReason({ reason })}</strong> <span class="muted">{adviseOnReason({ reason })}</span>
                </span>
                <span class="muted">{formatNumber(paths.length)}</span>
                <Icon name="down" size={14} />
              </summary>
              <PathList paths={paths} />
            </details>
          ))}
        </div>
      )}
      <p class="store-footnote" title={watch.reason}>
        {watch.watching ? text.watching : text.walking} {watch.reason}
      </p>
    </Section>
  )
}
