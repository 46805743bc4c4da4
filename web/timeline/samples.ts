// Timelines for the models' tests.
import { signal, type Signal } from '@preact/signals'
import type { FileChange } from '../../shared/files.ts'
import type { Branch, Mark, Timeline, Turn } from '../../shared/timeline.ts'
import { ABSENT, planned } from '../review/fixtures.ts'
import { Cursor } from './cursor.ts'

/** A turn whose key and point are `<branch><number>`, and which starts at 100 times its number. */
export function turn(number: number, extra: Partial<Turn> = {}, branch = 'a'): Turn {
  const key = `${branch}${number}`
  return {
    turn: number,
    key,
    prompt: `Prompt ${key}`,
    origin: 'user',
    at: 100 * number,
    running: false,
    state: 'complete',
    unprotected: 0,
    reduced: false,
    point: key,
    end: `${key}-end`,
    counts: { files: 1, added: 1, removed: 0 },
    steps: [],
    ...extra,
  }
}

export const STEPS: Turn['steps'] = [
  { step: 1, tools: ['edit a.txt'], before: 's1', after: 's1-end', files: 1 },
  { step: 2, tools: ['bash make'], before: 's2', after: 's2-end', files: 1 },
  { step: 3, tools: [], files: 0 },
]

export const mark = (point: string, at: number, session = 'a'): Mark => ({
  point,
  kind: 'named',
  name: point,
  session,
  at,
})

export function fork(session: string, parent: string, inherited: number, own: number): Branch {
  const turns = Array.from({ length: own }, (_, index) => turn(inherited + index + 1, {}, session))
  return { session, title: session, parent, inherited, turns }
}

/** A timeline whose open conversation is `a`. */
export function timeline(turns: Turn[], { branches = [], ...extra }: Partial<Timeline> = {}): Timeline {
  return {
    session: 'a',
    workspace: '/project',
    revision: '1',
    turns,
    marks: [],
    branches: [{ session: 'a', title: 'a', inherited: 0, turns }, ...branches],
    running: [],
    storeBytes: 0,
    unprotected: 0,
    ...extra,
  }
}

export function cursorOn(first: Timeline): { cursor: Cursor; source: Signal<Timeline> } {
  const source = signal(first)
  return { cursor: new Cursor(source), source }
}

export const created = (path: string): FileChange =>
  planned(path, { change: 'create', before: ABSENT, added: 1, removed: 0, authors: [] })
