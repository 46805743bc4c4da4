/** Scrolls a list of radio buttons to its checked one. `scrollIntoView` would also move the tab around the list. */
export function revealChecked(list: HTMLElement | null): void {
  const item = list?.querySelector(':checked')?.getBoundingClientRect()
  if (!list || !item) return
  const view = list.getBoundingClientRect()
  list.scrollBy(0, Math.min(item.top - view.top, Math.max(0, item.bottom - view.bottom)))
}
