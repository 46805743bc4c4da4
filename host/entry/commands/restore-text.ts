// The answers that preview and report a restore, as lines.
import type { Author, Comparison, FileChange } from '../../../shared/files.ts'
import type { Applied, BlindSpot, Plan, PlannedFile, Restore, Subject } from '../../../shared/plan.ts'
import { ENGLISH_CONFLICTS } from '../../../shared/reasons.ts'
import {
  count,
  describeChange,
  describeRunning,
  describeSubject,
  describeTarget,
  excerpt,
  listed,
  RECOVER,
} from '../../support/english.ts'
import { describeGit, describeGitAfter } from '../../support/git-english.ts'
import { leftSection, names, quoted, section, time } from './format.ts'

const BLIND_SPOTS: Record<BlindSpot, string> = {
  jobs: 'This dsh does not show its background jobs, so one may still be writing here. Check that none is running.',
  directory: 'This conversation has worked outside its workspace. What its commands changed there is not restored.',
}

const OTHER_PROJECT =
  'Warning: this folder now holds another project. The rewind would overwrite it, and needs --force.'

export function unfinished(restore: Restore | undefined): string[] {
  if (!restore) return []
  return [
    `A restore did not finish (${describeSubject(restore.subject)}), so the files may be a mix of two states. Run ${RECOVER}.`,
  ]
}

function changeLine({
  change,
  path,
  binary,
  added,
  removed,
  authors,
  ...file
}: FileChange & Partial<PlannedFile>): string {
  const by = (kind: Author['kind']): boolean => authors.some((author) => author.kind === kind)
  const notes = [
    binary ? 'binary' : `+${added} -${removed}`,
    /^(\/|\w:\/)/.test(path) && 'outside the workspace',
    by('outside') && 'changed outside this conversation',
    by('unknown') && 'author unknown',
    file.exact && 'merged',
    file.conflict && ENGLISH_CONFLICTS[file.conflict],
  ]
  return `${change}  ${path}  (${notes.filter(Boolean).join(', ')})`
}

export function comparison({ files, left, leftCount }: Comparison, from: string, to: string): string[] {
  return [
    ...(files.length > 0
      ? section(`From ${from} to ${to}`, files.map(changeLine))
      : [`No file differs between ${from} and ${to}.`]),
    ...leftSection('Not compared', left, leftCount),
  ]
}

export function plan({
  id,
  subject,
  files,
  onlyCopies,
  left,
  leftCount,
  git,
  whileJobs,
  otherProject,
  repository,
  reduced,
  running,
  blindSpots = [],
}: Plan): string[] {
  const lines = (keep: (file: PlannedFile) => unknown): string[] => files.filter(keep).map(changeLine)
  const at = (indexes: number[]): PlannedFile[] => indexes.flatMap((index) => files[index] ?? [])
  const ticked = (indexes: number[]): number => at(indexes).filter(({ selected }) => selected).length
  const written = lines(({ selected }) => selected)
  const rewind = `A rewind to ${describeTarget(subject)}${quoted(subject.prompt)}`
  return [
    ...(otherProject ? [OTHER_PROJECT] : []),
    ...(written.length > 0
      ? section(`${rewind} would change these files`, written)
      : [`${rewind} would change no file.`]),
    ...section(
      'Conflicts, which stay unless you add --take point <path>',
      lines(({ conflict }) => conflict),
    ),
    ...section(
      'Kept as they are',
      names(files.filter(({ selected, conflict }, index) => !selected && !conflict && !onlyCopies.includes(index))),
    ),
    ...section(
      'Only copies, moved here from where the point has none, which stay unless you add --take point <file>',
      onlyCopies.flatMap((index) => files[index]?.path ?? []),
    ),
    ...leftSection('Cannot be restored', left, leftCount),
    ...whileJobs.flatMap((job) => section(`Changed while \`${excerpt(job.label)}\` ran`, names(at(job.files)))),
    ...(git
      ? describeGit(
          { ...git, modified: ticked(git.modified), deleted: ticked(git.deleted), untracked: ticked(git.untracked) },
          'will list',
        )
      : []),
    ...(repository ? [`--with-repository brings the repository back as it was at ${time(repository.at)}.`] : []),
    ...(reduced ? ['The workspace has reduced coverage, so some changes may be missing.'] : []),
    ...(running.length > 0 ? [`Still running: ${listed(running.map(describeRunning))}.`] : []),
    ...blindSpots.map((spot) => BLIND_SPOTS[spot]),
    `Plan ${id}. Add \`--expect ${id}\` to the rewind to apply exactly this.`,
  ]
}

function headline(subject: Subject, { kind, source, isPartial }: Restore): string {
  const files = `${isPartial ? 'some of ' : ''}${source ? 'its' : 'the'} files`
  const what = kind === 'nothing' ? 'the conversation' : source ? `the conversation and ${files}` : files
  return {
    rewind: `Rewound ${what} to ${describeTarget(subject)}${quoted(subject.prompt)}.`,
    revert: `Reverted ${isPartial ? 'part of ' : ''}${describeChange(subject)}${quoted(subject.prompt)}.`,
    apply: `Applied ${isPartial ? 'part of ' : ''}${describeChange(subject)}${quoted(subject.prompt)}.`,
    switch: `Switched to "${subject.name}".`,
    redo: 'Took back the latest rewind or revert.',
    finish: 'Finished the interrupted restore.',
    'roll-back': 'Rolled back the interrupted restore.',
  }[subject.kind]
}

/** What else the user has to know: of the fork's later turns, of work that goes on, and of a retry's prompt. */
function aftermath({ restore, repository, laterTurns, stillRunning, retried }: Applied, from: string): string[] {
  const lines: string[] = []
  if (repository) {
    lines.push(
      `\`/rewind ${restore.target} --files --take mine . --with-repository\` brings it back, and changes no file.`,
    )
  }
  if (laterTurns) {
    const way = `\`/rewind ${restore.rescue} --files\` there brings the files back`
    lines.push(
      `This took the work of ${count(laterTurns.length, 'later turn')} off the disk. It stays in ${from}, and ${way}.`,
    )
  }
  if (stillRunning)
    lines.push(`Not stopped, and may go on changing files: ${listed(stillRunning.map(describeRunning))}.`)
  if (retried !== undefined)
    lines.push(`The prompt was ${retried ? 'sent again' : 'not sent again, so send it yourself'}.`)
  return lines
}

export function applied(
  report: Applied,
  subject: Subject,
  { header, headless }: { header: { id: string }; headless: boolean },
): string[] {
  const { restore, written, deleted, failed, replaced, kept, left, session, blindSpots = [] } = report
  const partial = report.outcome === 'partial'
  const conflicts = kept.flatMap(({ path, conflict }) => (conflict ? `${path} (${ENGLISH_CONFLICTS[conflict]})` : []))
  const moved = `${subject.kind === 'rewind' ? 'Fork' : 'Conversation'}: ${session}${headless ? ' (--continue "<prompt>" goes on there)' : ''}`
  // In a fork the turn's number no longer names the point.
  const restoreOne = subject.kind === 'rewind' ? `\`/rewind ${restore.target} --files --path <path>\`` : undefined
  const overwriteOne = restore.kind === 'revert' ? '--take point <path>' : restoreOne
  const overwrite = overwriteOne ? `; ${overwriteOne} overwrites one` : ''
  const explained = new Set(names(left))
  const redoable = subject.kind !== 'redo' && subject.kind !== 'roll-back' && !partial
  return [
    (partial ? 'Only partly done: ' : '') +
      headline(subject, restore) +
      (report.repeated ? ' This had been done already.' : ''),
    ...(written.length + deleted.length + failed.length === 0 ? ['No file was changed.'] : []),
    ...section('Written', names(written)),
    ...section('Deleted', names(deleted)),
    ...section(
      'Failed',
      failed.map(({ path, error }) => `${path}: ${error}`),
    ),
    ...section('Outside changes that this replaced', names(replaced)),
    ...section(`Conflicts, left as they are${overwrite}`, conflicts),
    ...section('Kept as they are', names(kept.filter(({ conflict, path }) => !conflict && !explained.has(path)))),
    ...leftSection('Could not be restored', left),
    ...(restoreOne && left.some(({ cause }) => cause === 'open' || cause === 'only-copy')
      ? [`  ${restoreOne} restores one of them.`]
      : []),
    ...describeGitAfter(restore),
    ...aftermath(report, header.id),
    ...blindSpots.map((spot) => BLIND_SPOTS[spot]),
    ...(session === header.id ? [] : [moved]),
    ...(restore.rescue && written.length + deleted.length > 0
      ? [`The files as they were are in the rescue ${restore.rescue}.`]
      : []),
    ...(redoable ? [`To take this back, run \`/redo\`${session === header.id || headless ? '' : ' there'}.`] : []),
    ...(partial ? unfinished(restore) : []),
  ]
}
