/** This attribute marks the element that holds the Timeline tab. */
export const TIMELINE_ATTRIBUTE = 'data-filesnap-timeline'

// A dsh that names its composer otherwise matches none of this, and keeps its composer as it is.
const CSS = `@media (max-height: 820px) and (min-width: 1100px) {
  body:has([${TIMELINE_ATTRIBUTE}]) {
    [data-slot='conversation.composer.dock'], [data-composer-dock] { display: none !important }
    [data-composer-card]:has(textarea:placeholder-shown, [data-composer-placeholder]) {
      flex-flow: row wrap;
      align-items: center;
      gap: 0;
      padding-top: 2px;
      > * { flex: 0 0 100% }
      > [data-input-scroll] { flex: 1 1 0; min-width: 0; margin-top: -6px }
      > [data-input-scroll] + * { flex: 0 0 72%; flex-wrap: nowrap; padding-bottom: 4px }
    }
  }
}`

/** On a short window, the empty composer takes one line below the Timeline and leaves the rest to the diff. */
export function shrinkComposerBelowTimeline(): () => void {
  const style = document.head.appendChild(document.createElement('style'))
  style.textContent = CSS
  return () => style.remove()
}
