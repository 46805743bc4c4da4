import type { JSX } from 'preact'

const RING = 'M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0'

/** Strokes on a 16 by 16 grid, in the weight of the shell's own icons. */
const PATHS = {
  rewind: 'M5.5 2.5 2.25 5.75 5.5 9M2.5 5.75h7.25a3.9 3.9 0 0 1 0 7.8H6',
  redo: 'm10.5 2.5 3.25 3.25L10.5 9m3-3.25H6.25a3.9 3.9 0 0 0 0 7.8H10',
  history: 'M2 8a6 6 0 1 0 1.9-4.4L2 5.5m0-3v3h3M8 5v3.2l2.2 1.3',
  store:
    'M13.5 4c0 1.2-2.5 2.2-5.5 2.2S2.5 5.2 2.5 4 5 1.8 8 1.8s5.5 1 5.5 2.2v8c0 1.2-2.5 2.2-5.5 2.2s-5.5-1-5.5-2.2V4m0 4c0 1.2 2.5 2.2 5.5 2.2s5.5-1 5.5-2.2',
  chats: 'M1.75 2.5h9v6.25H5L2.75 10.75v-2h-1zm11 3.25h1.5V12h-1v2L11 12H6.5v-1.25',
  folder: 'M1.75 3h4.5l1.5 1.75h6.5V13H1.75z',
  commit: 'M11 8a3 3 0 1 1-6 0 3 3 0 0 1 6 0h4M1 8h4',
  retry: 'M14 8a6 6 0 1 1-1.9-4.4L14 5.5m0-3v3h-3',
  author:
    'M10.75 5a2.75 2.75 0 1 1-5.5 0 2.75 2.75 0 0 1 5.5 0M2.75 13.75c.5-2.5 2.6-3.75 5.25-3.75s4.75 1.25 5.25 3.75',
  comment: 'M2.25 2.75h11.5v8.5H7.5l-3 2.5v-2.5H2.25z',
  shrink: 'M13.5 6.5h-4v-4m0 4 4-4m-11 7h4v4m0-4-4 4',
  bookmark: 'M4 2.25h8v11.5L8 11l-4 2.75z',
  bug: 'M4.75 7.25a3.25 3.25 0 0 1 6.5 0v3a3.25 3.25 0 0 1-6.5 0zM8 8v5.5M6.25 4.25 5 2.25m4.75 2L11 2.25M4.75 8.75H2m12 0h-2.75m-6.4-2.5L2.75 5m8.4 1.25L13.25 5M5 11.5l-2.25 1.25M11 11.5l2.25 1.25',
  shield: 'M8 1.75 13.25 3.5v4.25c0 3.25-2.25 5.4-5.25 6.5-3-1.1-5.25-3.25-5.25-6.5V3.5z',
  file: 'M9 1.75H3.5v12.5h9v-9zm0 0v3.5h3.5',
  search: 'M11.75 7a4.75 4.75 0 1 1-9.5 0 4.75 4.75 0 0 1 9.5 0m-1.35 3.4L14 14',
  trash: 'M2.5 4.25h11M6 4V2.25h4V4M4 4.5l.5 9.25h7L12 4.5',
  close: 'm3.5 3.5 9 9m0-9-9 9',
  check: 'm3 8.5 3.25 3.25L13 4.75',
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  up: 'm4 10 4-4 4 4',
  down: 'm4 6 4 4 4-4',
  left: 'm10 4-4 4 4 4',
  right: 'm6 4 4 4-4 4',
  list: 'M2.5 4h11m-11 4h11m-11 4h11',
  more: 'M3.5 8a.5.5 0 1 1-1 0 .5.5 0 0 1 1 0m5 0a.5.5 0 1 1-1 0 .5.5 0 0 1 1 0m5 0a.5.5 0 1 1-1 0 .5.5 0 0 1 1 0',
  unfold: 'm5 5.5 3-3 3 3m-6 5 3 3 3-3',
  info: `${RING}M8 7.5V11m0-6v.1`,
  error: `${RING}M8 4.75v3.75M8 11v.1`,
  warning: 'M8 2.25 14.5 13.5h-13zM8 6.5v3m0 1.9v.1',
  spinner: 'M14 8a6 6 0 1 1-6-6',
}

export type IconName = keyof typeof PATHS

/** An icon is only decoration, so the control that holds it needs an accessible name. */
export function Icon({ name, size = 16 }: { name: IconName; size?: number }): JSX.Element {
  return (
    <svg
      class={name === 'spinner' ? 'icon spinner' : 'icon'}
      width={size}
      height={size}
      viewBox="0 0 16 16"
      aria-hidden="true"
      fill="none"
      stroke="currentColor"
      stroke-width="1.3"
      stroke-linecap="round"
      stroke-linejoin="round"
    >
      <path d={PATHS[name]} />
    </svg>
  )
}
