// The answers about the store, as lines.
import { linesToCover } from '../../../shared/advice.ts'
import type { Finding, Health, Removal, SessionUsage, Status } from '../../../shared/store.ts'
import { count, listed } from '../../support/english.ts'
import { leftSection, names, quoted, section, size } from './format.ts'

export const NOTHING_TO_PURGE =
  'Nothing was purged: no point holds such a path. Check its spelling. To keep a path out, list it in .filesnapignore.'

const BEYOND_A_PURGE = [
  "A purge does not reach dsh's own session log, which has every prompt, command and file that the agent saw.",
  "Nor does it reach what was committed to Git, which the store's copy of the repository holds too. If it was a secret, change it.",
]

export function status(all: Status): string[] {
  const { usage, coverage, coHolders, damage, largest, purged, maxStoreBytes = Infinity } = all
  const { watching, reason } = coverage.watch
  const held = ({ session, points, bytes, title }: SessionUsage): string => {
    const sharing = coHolders[session] ? ` (shares points with ${listed(coHolders[session], 3)})` : ''
    return `${session}  ${count(points, 'point')}, ${size(bytes)} ${quoted(title)}${sharing}`
  }
  const others = usage.workspaces.filter(({ path }) => path !== usage.workspace)
  return [
    ...(damage ? [`The store is damaged: ${damage}. \`/rewind doctor --repair\` saves all that is whole.`] : []),
    `Workspace: ${usage.workspace}`,
    `Covered: ${count(coverage.files, 'file')}, ${size(coverage.bytes)}${coverage.reduced ? ' (reduced coverage: the workspace is too large)' : ''}`,
    ...repository(all),
    `Changes are found by ${watching ? 'watching' : 'walking'} the workspace${reason ? ` (${reason})` : ''}.`,
    `Store: ${size(usage.diskBytes)} in ${usage.dataDir}, for ${count(usage.points, 'point')} that would take ${size(usage.logicalBytes)} as copies`,
    ...(usage.diskBytes > maxStoreBytes
      ? [`That is over maxStoreBytes (${size(maxStoreBytes)}). Named points, rescues and the latest turn always stay.`]
      : []),
    ...section('Conversations, with what deleting each would free', usage.sessions.map(held)),
    ...section(
      'Largest files, with what `/rewind purge <path>` would free',
      largest.map(({ path, bytes }) => `${path}  ${size(bytes)}`),
    ),
    ...section(
      'Other workspaces, with what `/rewind delete --store <path>` would free',
      others.map(
        ({ path, diskBytes, missing }) => `${path}  ${size(diskBytes)}${missing ? ' (the folder is gone)' : ''}`,
      ),
    ),
    ...section('Purged, and kept out until `/rewind purge <path> --lift`', names(purged)),
    ...leftSection('Unprotected', coverage.unprotected, coverage.unprotectedCount),
    ...oversized(all),
  ]
}

function repository({ repository: copy }: Status): string[] {
  if (!copy) return []
  if (!copy.reason) return [`A copy of the Git repository is held (${size(copy.bytes)}).`]
  const why = {
    off: 'maxRepositoryBytes is 0',
    'too-large': `it is over maxRepositoryBytes (${size(copy.limit)})`,
    changing: 'it kept changing, or a part could not be read',
    elsewhere: "it is not this workspace's own .git directory",
    'not-yet': 'the next turn takes a copy',
  }[copy.reason]
  return [`The Git repository is not held: ${why}.`]
}

function oversized(all: Status): string[] {
  if (all.oversized.length === 0) return []
  return [
    ...section(
      `Over the limit of ${size(all.maxFileBytes)} for one file`,
      all.oversized.map(({ path, bytes }) => `${path}  ${size(bytes)}`),
    ),
    `To cover them, put these lines in ${all.settingsFile}. If it has the first two already, add only the last below them.`,
    ...linesToCover(all),
  ]
}

function findingLine({ level, message, points = [], turns = [] }: Finding): string {
  const named = turns.map(({ turn, title }) => `turn ${turn}${title && ` of${quoted(title)}`}`)
  const ids = points.length > turns.length ? ` Points: ${listed(points, 10)}` : ''
  return `  ${level}: ${message}${named.length > 0 ? ` Turns: ${listed(named)}.` : ''}${ids}`
}

export function health({ damaged, unchecked, findings }: Health): string[] {
  const verdicts = [
    unchecked && 'The store could not be checked.',
    damaged && 'Problems were found. `/rewind doctor --repair` saves all that is whole, and keeps the old file.',
    findings.some(({ code }) => code === 'repaired') && 'The store was repaired.',
  ]
  return [verdicts.find(Boolean) || 'No damage was found.', ...findings.map(findingLine)]
}

export function removal(removed: Removal, verb: 'gc' | 'delete' | 'purge', dryRun = false): string[] {
  const { unfinished, paths = [], pathCount, damagedCopyBytes } = removed
  const stopped = unfinished === undefined ? [] : [`This did not finish, so run it again. ${unfinished}`]
  if (unfinished !== undefined && removed.points + removed.bytes === 0) return stopped
  if (pathCount === 0) return [NOTHING_TO_PURGE]
  const points = `${count(removed.points, 'point')} (${count(removed.rescues, 'rescue')})`
  const what = {
    gc: 'unused data',
    delete: points,
    purge: `${pathCount === 1 ? 'the path' : `${pathCount} paths`} from ${points}`,
  }[verb]
  return [
    ...stopped,
    `${dryRun ? 'This would remove' : 'Removed'} ${what}, freeing ${size(removed.bytes)}.`,
    ...section('Paths', names(paths), pathCount),
    ...(damagedCopyBytes ? [`That includes the damaged file that a repair kept (${size(damagedCopyBytes)}).`] : []),
    ...section('Named points among them', removed.named),
    ...(removed.keptPoints > 0 ? [`Kept for the forks that use them: ${count(removed.keptPoints, 'point')}.`] : []),
    ...section('The same content is still stored for', names(removed.sameContent)),
    ...(verb === 'purge' ? BEYOND_A_PURGE : []),
  ]
}
