// The answers about the store, as lines.
import { linesToCover } from '../../../shared/advice.ts'
import type { Finding, Health, Lifted, Removal, SessionUsage, Status } from '../../../shared/store.ts'
import { aside, count, labelled, listed, sentences, size } from '../../../shared/text/format.ts'
import { describeProblem } from '../../../shared/text/wording.ts'
import { amountAndSize, leftSection, names, quoted, section, titleColumn } from './format.ts'
import { words } from './words/store.ts'

export function status(all: Status): string[] {
  const { usage, coverage, coHolders, damage, largest, purged, maxStoreBytes = Infinity } = all
  const { watching, reason } = coverage.watch
  const held = ({ session, points, bytes, title }: SessionUsage): string => {
    const sharing = aside(coHolders[session] && words.shares(listed(coHolders[session], 3)))
    return `${session}  ${amountAndSize(count(points, 'point'), bytes)}${titleColumn(title)}${sharing}`
  }
  const others = usage.workspaces.filter(({ path }) => path !== usage.workspace)
  const covered = amountAndSize(count(coverage.files, 'file'), coverage.bytes)
  return [
    ...(damage ? [words.damaged(describeProblem(damage))] : []),
    labelled(words.workspace, usage.workspace),
    labelled(words.covered, covered) +
      aside(coverage.folderGone && words.folderGone) +
      aside(coverage.reduced && words.reduced),
    ...repository(all),
    (watching ? words.watching : words.walking)(aside(reason && describeProblem(reason))),
    words.store(size(usage.diskBytes), usage.dataDir, count(usage.points, 'point')),
    ...(usage.diskBytes > maxStoreBytes ? [words.overLimit(size(maxStoreBytes))] : []),
    ...section(words.conversations, usage.sessions.map(held)),
    ...section(
      words.largest,
      largest.map(({ path, bytes }) => `${path}  ${size(bytes)}`),
    ),
    ...section(
      words.otherWorkspaces,
      others.map(({ path, diskBytes, missing }) => `${path}  ${size(diskBytes)}${aside(missing && words.folderGone)}`),
    ),
    ...section(words.keptOut, names(purged)),
    ...(all.rulesOutlastFile ? [words.rulesOutlastFile] : []),
    ...leftSection(words.unprotected, coverage.unprotected, coverage.unprotectedCount),
    ...oversized(all),
  ]
}

function repository({ repository: copy }: Status): string[] {
  if (!copy) return []
  if (!copy.reason) return [copy.gone ? words.repositoryGone : words.repositoryHeld]
  return [words.repositoryNotHeld(words.whyNotHeld(size(copy.limit))[copy.reason])]
}

function oversized(all: Status): string[] {
  if (all.oversized.length === 0) return []
  return [
    ...section(
      words.oversized(size(all.maxFileBytes)),
      all.oversized.map(({ path, bytes }) => `${path}  ${size(bytes)}`),
    ),
    words.toCover(all.settingsFile),
    ...linesToCover(all),
  ]
}

function findingLine({ level, problem, points = [], turns = [] }: Finding): string {
  const named = turns.map(({ turn, title }) => words.turnOf(turn, quoted(title)))
  const finding = sentences(
    describeProblem(problem),
    named.length > 0 && words.turns(listed(named)),
    points.length > turns.length && labelled(words.points, listed(points, 10)),
  )
  return `  ${labelled(words.levels[level], finding)}`
}

export function health({ damaged, unchecked, findings }: Health): string[] {
  const verdicts = [
    unchecked && words.unchecked,
    damaged && words.problems,
    findings.some(({ code }) => code === 'repaired') && words.repaired,
  ]
  return [verdicts.find(Boolean) || words.sound, ...findings.map(findingLine)]
}

export function removal(removed: Removal, verb: 'gc' | 'delete' | 'purge', dryRun = false): string[] {
  const { unfinished, paths = [], pathCount, damagedCopyBytes } = removed
  const stopped = unfinished === undefined ? [] : [sentences(words.unfinished, describeProblem(unfinished))]
  if (unfinished !== undefined && removed.points + removed.bytes === 0) return stopped
  if (pathCount === 0) return [describeProblem({ reason: 'nothing-to-purge' })]
  const points = count(removed.points, 'point') + aside(count(removed.rescues, 'rescue'))
  const what = { gc: words.unusedData, delete: points, purge: words.pathsFrom(pathCount, points) }[verb]
  return [
    ...stopped,
    (dryRun ? words.wouldRemove : words.removed)(what, size(removed.bytes)),
    ...section(words.paths, names(paths), pathCount),
    ...(damagedCopyBytes ? [words.damagedCopy(size(damagedCopyBytes))] : []),
    ...(removed.repositoryCopies ? [words.repositoryCopies(count(removed.repositoryCopies, 'point'))] : []),
    ...(removed.lastRepository ? [words.lastRepository] : []),
    ...section(words.namedAmongThem, removed.named),
    ...(removed.keptPoints > 0 ? [words.keptForForks(count(removed.keptPoints, 'point'))] : []),
    ...section(words.sameContent, names(removed.sameContent)),
    ...(verb === 'purge' ? words.beyondPurge : []),
  ]
}

export const proposedPurge = (forecast: Removal): string[] => [words.confirmPurge, ...removal(forecast, 'purge', true)]

export const lifted = (path: string, { stillExcluded }: Lifted): string[] => [
  (stillExcluded ? words.stillExcluded : words.lifted)(path),
]
