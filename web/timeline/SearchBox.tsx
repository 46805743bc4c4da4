import type { JSX } from 'preact'
import { MAX_FOUND } from '../../shared/history.ts'
import { visibleName } from '../paths.ts'
import { Icon, IconButton, Link } from '../ui/index.ts'
import type { TimelineModel } from './model.ts'
import { text } from './text.ts'

export function SearchBox({ model }: { model: TimelineModel }): JSX.Element {
  const { search } = model
  const [matches, current, refusal] = [search.matches.value, search.current.value, search.refusal.value]
  const count = (matches.length < MAX_FOUND ? text.matches : text.latestMatches)(matches.length)
  const found = current ? text.position(matches.indexOf(current), matches.length) : count
  const find = (delta: 1 | -1) => () => void model.find(delta)

  function press(event: KeyboardEvent): void {
    // Enter also confirms a word in an input method.
    if (event.key === 'Enter' && !event.isComposing) void model.find(event.shiftKey ? -1 : 1)
  }

  return (
    <div class="timeline-search" role="search">
      <Icon name="search" size={14} />
      <input
        class="input"
        type="search"
        aria-label={text.search}
        title={text.searchHint}
        placeholder={text.search}
        value={search.text.value}
        onInput={(event) => search.type(event.currentTarget.value)}
        onKeyDown={press}
      />
      {search.needle && (
        <>
          <IconButton icon="left" label={text.previousMatch} disabled={matches.length === 0} onClick={find(-1)} />
          <IconButton icon="right" label={text.nextMatch} disabled={matches.length === 0} onClick={find(1)} />
        </>
      )}
      <span class="muted truncate" role="status">
        {search.needle && !refusal && (search.pending.value ? text.searching : found)}
      </span>
    </div>
  )
}

/** Leads to a matching file that the turn on show does not list. */
export function FoundBadge({ model }: { model: TimelineModel }): JSX.Element | null {
  const path = model.match.value?.path
  if (!path || model.changes.loading.value || model.files.value?.some((file) => file.path === path)) return null
  // The file lived for this turn only, so its history is where to read it.
  return (
    <Link class="truncate" onClick={() => void model.history.open({ path })}>
      {text.historyOf(visibleName(path))}
    </Link>
  )
}
