import type { ComponentChildren, JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { WirePath } from '../../shared/files.ts'
import { visibleName } from '../paths.ts'
import { formatBytes, formatNumber } from '../text/index.ts'
import { Link } from '../ui/index.ts'
import { text } from './text.ts'

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="store-section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  )
}

/** A rounded size that also carries the exact figure, for users who compare it with `du`. */
export function Size({ bytes }: { bytes: number }): JSX.Element {
  return (
    <data class="store-size" value={bytes} title={`${formatNumber(bytes)} B`}>
      {formatBytes(bytes)}
    </data>
  )
}

const SHORT_LIST = 6

/** The first few items, and the rest on request. */
export function ShortList({ items, class: name }: { items: JSX.Element[]; class?: string }): JSX.Element {
  const [wantsAll, setWantsAll] = useState(false)
  const all = wantsAll || items.length <= SHORT_LIST + 1
  return (
    <ul class={name}>
      {all ? items : items.slice(0, SHORT_LIST)}
      {!all && (
        <li>
          <Link onClick={() => setWantsAll(true)}>{text.showAll(items.length)}</Link>
        </li>
      )}
    </ul>
  )
}

export function PathList({ paths }: { paths: readonly WirePath[] }): JSX.Element {
  const items = paths.map(({ path }) => (
    <li>
      <code>{visibleName(path)}</code>
    </li>
  ))
  return <ShortList class="store-paths" items={items} />
}
