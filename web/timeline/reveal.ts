/** Scrolls a list of radio buttons to its checked one. `scrollIntoView` would also move the tab around the list. */
export function revealChecked(list: HTMLElement | null): void {
  const item = list?.querySelector(':checked')?.getBoundingClientRect()
  if (!list || !item) return
  const view = list.getBoundingClientRect()
  const outside = (before: number, after: number): number => Math.min(before, Math.max(0, after))
  list.scrollBy(
    outside(item.left - view.left, item.right - view.right),
    outside(item.top - view.top, item.bottom - view.bottom),
  )
}
