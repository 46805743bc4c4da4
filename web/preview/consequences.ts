import type { PlannedFile } from '../../shared/plan.ts'
import { baseName, isOutsideWorkspace } from '../paths.ts'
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
  /** The ticked files that may exist nowhere else. */
  onlyCopies: PlannedFile[]
  /** The files that lose a change which is the user's, or may be. */
  replaced: PlannedFile[]
  outsideWorkspace: PlannedFile[]
  lockfiles: PlannedFile[]
  installers: string[]
}

export function consequencesOf(selection: SelectionModel): Consequences {
  const consequences: Consequences = {
    conflicts: [],
    onlyCopies: [],
    replaced: [],
    outsideWorkspace: [],
    lockfiles: [],
    installers: [],
  }
  selection.files.forEach((file, index) => {
    if (selection.tick(index) === 'off') {
      if (file.conflict) consequences.conflicts.push(index)
      return
    }
    if (selection.onlyCopies.has(index)) consequences.onlyCopies.push(file)
    // Bringing back a deleted file overwrites nothing.
    else if (selection.replacesYours(index) && file.before.kind !== 'absent') consequences.replaced.push(file)
    if (isOutsideWorkspace(file.path)) consequences.outsideWorkspace.push(file)
    const installer = file.after.kind === 'file' && INSTALLERS.get(baseName(file.path))
    if (!installer) return
    consequences.lockfiles.push(file)
    if (!consequences.installers.includes(installer)) consequences.installers.push(installer)
  })
  return consequences
}
