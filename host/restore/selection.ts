// What the flags of a typed command choose from its plan or comparison.
import type { Comparison, WirePath } from '../../shared/files.ts'
import type { PlannedFile, Selection, StoredPlan } from '../../shared/plan.ts'
import { isWithin, wirePath } from '../support/paths.ts'
import { refuse } from '../support/refusal.ts'

/** The paths after `--path` and `--take`, as typed. */
export interface Picks {
  paths?: string[]
  takes: { side: 'mine' | 'point'; path: string }[]
}

/** The previewed plan is the one to apply, if this command would still do all that it does. */
export function matching<Plan extends StoredPlan>(expected: Plan, fresh: Plan): Plan {
  if (expected.kind !== fresh.kind || expected.target !== fresh.target) {
    throw refuse('plan-of-other-target')
  }
  const effect = ({ path, pathBytes, before, after, selected }: PlannedFile): string =>
    JSON.stringify([path, pathBytes, before, after, selected])
  const current = new Set(fresh.files.map(effect))
  const changed = expected.files
    .filter((file) => file.selected && !current.has(effect(file)))
    .map(({ path, pathBytes }) => ({ path, pathBytes }))
  if (changed.length === 0) return expected
  throw refuse('expected-plan-stale', { paths: changed.map(({ path }) => path) }, { changed })
}

/** Only the files at or below these paths, with the indexes that point at them renumbered. */
export function narrowed({ files, rewritten, whileJobs, ...rest }: Comparison, paths: WirePath[]): Comparison {
  const kept = [...files.entries()].filter(([, file]) => paths.some(({ path }) => isWithin(path, file.path)))
  const places = new Map(kept.map(([index], place) => [index, place]))
  const renumber = (indexes: number[]): number[] => indexes.flatMap((index) => places.get(index) ?? [])
  return {
    ...rest,
    files: kept.map(([, { renamePair: _index, ...file }]) => file),
    rewritten: rewritten && renumber(rewritten),
    whileJobs: whileJobs?.map((job) => ({ ...job, files: renumber(job.files) })).filter((job) => job.files.length > 0),
  }
}

export function select({ files, onlyCopies }: StoredPlan, { paths = [], takes }: Picks, workspace: string): Selection {
  const under = (typed: string): number[] => {
    const folder = wirePath(workspace, typed)
    const indexes = files.flatMap(({ path }, index) => (isWithin(folder, path) ? index : []))
    if (indexes.length > 0 || folder === '') return indexes
    throw refuse('path-unchanged', { path: typed })
  }
  const isNamed = (index: number, typed: string): boolean => files[index]?.path === wirePath(workspace, typed)
  const isOnlyCopy = (index: number): boolean => onlyCopies.includes(index)
  const isIgnoreFile = (index: number): boolean => {
    const { path = '', kept, conflict } = files[index] ?? {}
    return /(^|\/)\.filesnapignore$/.test(path) && !kept && !conflict
  }
  // --path selects the ignore file and an only copy by their own names, never by their folder's.
  const named = paths.flatMap((typed) =>
    under(typed).filter((index) => isNamed(index, typed) && (isIgnoreFile(index) || isOnlyCopy(index))),
  )
  const sides = new Map(
    takes.flatMap(({ side, path }) =>
      under(path)
        .filter((index) => side === 'mine' || !isOnlyCopy(index) || isNamed(index, path))
        .map((index) => [index, side] as const),
    ),
  )
  const taking = (wanted: string): number[] => [...sides].flatMap(([index, side]) => (side === wanted ? index : []))
  return {
    include: [...named.filter((index) => !sides.has(index)), ...taking('point')],
    exclude: taking('mine'),
    exact: taking('point').filter((index) => files[index]?.exact),
  }
}
