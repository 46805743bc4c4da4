import { lostWords } from '../../shared/lost-work.ts'
import type { Target } from '../../shared/plan.ts'
import { listed, visibleName } from '../../shared/text/format.ts'
import type { Timeline, Turn } from '../../shared/timeline.ts'
import { common, describeHeadMove, formatTime } from '../text/index.ts'
import { text } from './text.ts'

export interface PickerOption {
  id: string
  label: string
  detail: string
}

/** dsh's own card below an answer leaves out git-ignored files, so they are counted apart. Empty if there are none. */
export function countFiles(files: number, ignored: number): string {
  const inGit = files - ignored
  return [inGit > 0 && common.files(inGit), ignored > 0 && text.ignored(ignored)].filter(Boolean).join(' + ')
}

/** What a turn did to the files, or why that is not known. */
export function summarizeTurn({ state, counts, ignoredFiles = 0, elsewhere, headMoves, unreadable }: Turn): string {
  if (state === 'capturing') return text.capturing
  if (state === 'failed') return text.notCaptured
  if (state === 'missing') return text.notKept
  const lastMove = headMoves?.at(-1)
  const facts = [
    countFiles(counts.files, ignoredFiles),
    elsewhere && lostWords.elsewhere(listed(elsewhere.map(visibleName))),
    unreadable && common.unreadableChanges,
    lastMove && describeHeadMove(lastMove),
  ]
  return facts.filter(Boolean).join(' · ') || text.noChanges
}

/** Turns and named points, newest first. */
export function pickerOptions({ turns, marks }: Pick<Timeline, 'turns' | 'marks'>): PickerOption[] {
  const ofTurns = turns.map((turn) => ({
    at: turn.at,
    id: `turn:${turn.turn}`,
    label: `${common.turn(turn.turn)} · ${turn.origin === 'automatic' ? text.automatic : turn.prompt}`,
    detail: summarizeTurn(turn),
  }))
  const named = marks.flatMap(({ at, point, name }) =>
    name === undefined ? [] : [{ at, id: `point:${point}`, label: name, detail: text.namedPoint }],
  )
  return [...ofTurns, ...named]
    .sort((a, b) => a.at - b.at)
    .reverse()
    .map(({ at, id, label, detail }) => ({ id, label, detail: `${detail} · ${formatTime(at)}` }))
}

export function pickedTarget(id: string): Target {
  const value = id.slice(id.indexOf(':') + 1)
  return id.startsWith('turn:') ? Number(value) : value
}
