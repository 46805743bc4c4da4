import { isNotOurs, type WirePath } from '../../shared/files.ts'
import type { PlannedFile } from '../../shared/plan.ts'
import { baseName, isOutsideWorkspace, pathKey } from '../paths.ts'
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
  /** Files that someone other than this conversation changed, or may have. */
  notOurs: number
  /** Those of them that would lose such a change. */
  replaced: number
  /** Indexes of the conflicts that stay as they are. */
  conflicts: number[]
  /** Only copies, by whether they stay or are ticked. */
  onlyCopies: { staying: PlannedFile[]; going: PlannedFile[] }
  outsideWorkspace: PlannedFile[]
  lockfiles: PlannedFile[]
  installers: string[]
}

export function consequencesOf(selection: SelectionModel, claimed: readonly WirePath[] = []): Consequences {
  const mine = new Set(claimed.map(pathKey))
  const keptForCopies = new Set([...selection.onlyCopies].flatMap((index) => selection.unitOf(index)?.files ?? index))
  const consequences: Consequences = {
    notOurs: 0,
    replaced: 0,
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
    // An only copy, and the rest of its unit, is kept whoever moved it.
    const isKeptForAuthor = file.kept && !keptForCopies.has(index)
    const notOurs = isKeptForAuthor || file.exact || file.authors.some(isNotOurs) || mine.has(pathKey(file))
    if (notOurs) consequences.notOurs++
    if (!isTicked) {
      if (file.conflict) consequences.conflicts.push(index)
      return
    }
    const isMerged = file.exact && !selection.isExact(index)
    if (notOurs && !isMerged) consequences.replaced++
    if (isOutsideWorkspace(file.path)) consequences.outsideWorkspace.push(file)
    const installer = file.after.kind === 'file' && INSTALLERS.get(baseName(file.path))
    if (!installer) return
    consequences.lockfiles.push(file)
    if (!consequences.installers.includes(installer)) consequences.installers.push(installer)
  })
  return consequences
}
