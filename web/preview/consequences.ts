import type { WirePath } from '../../shared/files.ts'
import type { PlannedFile, StoredPlan } from '../../shared/plan.ts'
import { baseName, isOutsideWorkspace, pathKey } from '../paths.ts'
import { jobsByFile } from '../review/entries.ts'
import type { SelectionModel } from '../review/selection.ts'

/** What brings the installed dependencies back in line with each lockfile. */
const INSTALLERS = new Map([
  ['package-lock.json', 'npm install'],
  ['npm-shrinkwrap.json', 'npm install'],
  ['pnpm-lock.yaml', 'pnpm install'],
  ['yarn.lock', 'yarn install'],
  ['bun.lock', 'bun install'],
  ['bun.lockb', 'bun install'],
  ['deno.lock', 'deno install'],
  ['uv.lock', 'uv sync'],
  ['poetry.lock', 'poetry install'],
  ['pdm.lock', 'pdm sync'],
  ['Pipfile.lock', 'pipenv sync'],
  ['Gemfile.lock', 'bundle install'],
  ['composer.lock', 'composer install'],
  ['Podfile.lock', 'pod install'],
  ['pubspec.lock', 'dart pub get'],
  ['mix.lock', 'mix deps.get'],
  ['Cargo.lock', 'cargo fetch'],
  ['go.sum', 'go mod download'],
])

/** What the user should know about the files as they are ticked now. */
export interface Consequences {
  /** Indexes of the conflicts that stay as they are. */
  conflicts: number[]
  /** The files that may exist nowhere else, split by whether they stay or are ticked for deletion. */
  onlyCopies: { staying: PlannedFile[]; going: PlannedFile[] }
  outsideWorkspace: PlannedFile[]
  lockfiles: PlannedFile[]
  installers: string[]
}

export function consequencesOf(selection: SelectionModel): Consequences {
  const consequences: Consequences = {
    conflicts: [],
    onlyCopies: { staying: [], going: [] },
    outsideWorkspace: [],
    lockfiles: [],
    installers: [],
  }
  selection.files.forEach((file, index) => {
    const isOnlyCopy = selection.onlyCopies.has(index)
    const isTicked = selection.tick(index) !== 'off'
    if (isOnlyCopy) consequences.onlyCopies[isTicked ? 'going' : 'staying'].push(file)
    if (!isTicked) {
      if (file.conflict) consequences.conflicts.push(index)
      return
    }
    if (isOutsideWorkspace(file.path)) consequences.outsideWorkspace.push(file)
    const installer = file.after.kind === 'file' && INSTALLERS.get(baseName(file.path))
    if (!installer) return
    consequences.lockfiles.push(file)
    if (!consequences.installers.includes(installer)) consequences.installers.push(installer)
  })
  return consequences
}

/** What becomes of the changes that the plan counts as the user's. */
export interface Yours {
  replaced: PlannedFile[]
  /** How many files keep the user's changes, grouped by what is known of their author. */
  kept: { outside: number; byJob: Map<string, number>; unknown: number }
  /** Whether any replaced change has an unknown author. */
  replacesUnknown: boolean
}

/** The plan says which files hold the user's changes. The authors are read here only to choose the wording. */
export function yoursOf(
  selection: SelectionModel,
  whileJobs: StoredPlan['whileJobs'],
  claimed: readonly WirePath[] = [],
): Yours {
  const jobs = jobsByFile(whileJobs)
  const mine = new Set(claimed.map(pathKey))
  const yours: Yours = { replaced: [], kept: { outside: 0, byJob: new Map(), unknown: 0 }, replacesUnknown: false }
  for (const index of selection.yours) {
    const file = selection.files[index]!
    const isOutside = mine.has(pathKey(file)) || file.authors.some(({ kind }) => kind === 'outside')
    const job = jobs.get(index)
    if (selection.replacesYours(index)) {
      yours.replaced.push(file)
      yours.replacesUnknown ||= !isOutside
    } else if (isOutside) yours.kept.outside++
    else if (job === undefined) yours.kept.unknown++
    else yours.kept.byJob.set(job, (yours.kept.byJob.get(job) ?? 0) + 1)
  }
  return yours
}
