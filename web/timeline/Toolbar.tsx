import { signal } from '@preact/signals'
import type { JSX } from 'preact'
import { Button, Icon, IconButton } from '../ui/index.ts'
import type { TimelineModel } from './model.ts'
import { text } from './text.ts'

/** On a phone the tree of branches would leave little room for the rail, so there it starts folded. */
export const showsBranches = signal(innerWidth > 640)

export function Toolbar({ model, onName }: { model: TimelineModel; onName(): void }): JSX.Element {
  const { scale, cursor } = model
  const branches = cursor.lanes.value.length
  const zoom = (factor: number) => () => scale.zoom(factor, cursor.stop.value?.x ?? 0)
  const [canZoomIn, canZoomOut] = [scale.canZoomIn.value, scale.canZoomOut.value]
  return (
    <div class="timeline-toolbar">
      <SearchBox model={model} />
      {branches > 1 && (
        <Button
          small
          variant="ghost"
          icon="branch"
          aria-label={text.branchCount(branches)}
          aria-expanded={showsBranches.value}
          onClick={() => (showsBranches.value = !showsBranches.value)}
        >
          <span>{text.branchCount(branches)}</span>
        </Button>
      )}
      <Button small variant="ghost" icon="bookmark" aria-label={text.nameAction} onClick={onName}>
        <span>{text.nameAction}</span>
      </Button>
      {/* Not `disabled`, which would drop the keyboard's focus at the last step. */}
      <IconButton icon="minus" label={text.zoomOut} aria-disabled={!canZoomOut} onClick={zoom(0.5)} />
      <IconButton icon="plus" label={text.zoomIn} aria-disabled={!canZoomIn} onClick={zoom(2)} />
    </div>
  )
}

function SearchBox({ model }: { model: TimelineModel }): JSX.Element {
  const { search } = model
  const count = search.matches.value.length
  const found = search.index.value < 0 ? text.turns(count) : text.position(search.index.value, count)
  const none = search.pending.value ? text.searching : text.noMatches

  function press(event: KeyboardEvent): void {
    // Enter also confirms a word in an input method.
    if (event.key === 'Enter' && !event.isComposing) model.find(event.shiftKey ? -1 : 1)
  }

  return (
    <div class="timeline-search" role="search">
      <Icon name="search" size={14} />
      <input
        class="input"
        type="search"
        aria-label={text.search}
        placeholder={text.search}
        value={search.text.value}
        onInput={(event) => search.type(event.currentTarget.value)}
        onKeyDown={press}
      />
      {search.needle && (
        <>
          <IconButton icon="left" label={text.previousMatch} disabled={count === 0} onClick={() => model.find(-1)} />
          <IconButton icon="right" label={text.nextMatch} disabled={count === 0} onClick={() => model.find(1)} />
        </>
      )}
      <span class="muted truncate" role="status">
        {search.needle && (count > 0 ? found : none)}
        {search.refusal.value && ` · ${text.promptsOnly}`}
      </span>
    </div>
  )
}
