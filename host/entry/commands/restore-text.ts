// The answers that preview and report a restore, as lines.
import { databasesAsOne, mainFilesOf } from '../../../shared/databases.ts'
import { extentOf } from '../../../shared/extent.ts'
import { type Author, type Comparison, type FileChange, rewrittenFiles, type WirePath } from '../../../shared/files.ts'
import type { Applied, Plan, PlannedFile, Restore, Subject } from '../../../shared/plan.ts'
import { describeConflict } from '../../../shared/reasons.ts'
import type { LooseEnd, Remedied } from '../../../shared/remedies.ts'
import { describeUsage } from '../../../shared/text/facts.ts'
import { aside, count, excerpt, labelled, listed, sentences } from '../../../shared/text/format.ts'
import { describeFailure, describeState } from '../../../shared/text/loose-ends.ts'
import { describeChange, describeRunning, describeSubject, describeTarget } from '../../../shared/text/subjects.ts'
import { describeAfter, describeLooseEnds, describeStatus } from '../../support/loose-ends-text.ts'
import { failedSection, leftSection, names, notes, quoted, section, time } from './format.ts'
import { words } from './words/restore.ts'

export const unfinished = (restore: Restore | undefined): string[] =>
  restore ? [words.unfinished(describeSubject(restore.subject))] : []

function changeLine(file: FileChange & Partial<PlannedFile>, rewritten: FileChange[]): string {
  const { change, path, binary, added, removed, authors } = file
  const by = (kind: Author['kind']): boolean => authors.some((author) => author.kind === kind)
  const remarks = notes([
    binary ? words.binary : `+${added} -${removed}`,
    rewritten.includes(file) && words.rewritten,
    /^(\/|\w:\/)/.test(path) && words.outsideWorkspace,
    by('outside') && words.changedOutside,
    by('unknown') && words.authorUnknown,
    file.exact && words.merged,
    file.conflict && describeConflict(file.conflict),
  ])
  return `${words.changes[change]}  ${path}  ${remarks}`
}

export function comparison(compared: Comparison, from: string, to: string): string[] {
  const { files, left, leftCount } = compared
  const rewritten = rewrittenFiles(compared)
  const lines = files.map((file) => changeLine(file, rewritten))
  return [
    ...(files.length > 0 ? section(words.fromTo(from, to), lines) : [words.noDifference(from, to)]),
    ...leftSection(words.notCompared, left, leftCount),
  ]
}

/** The flags that would run the remedies of these loose ends. */
function remedyFlags(looseEnds: LooseEnd[] = []): string {
  const has = (kind: LooseEnd['kind']): boolean => looseEnds.some((end) => end.kind === kind && end.remedy)
  return [has('packages') && '--install', has('git') && '--realign'].filter(Boolean).join(' ')
}

const remedyHint = (looseEnds: LooseEnd[] | undefined): string[] =>
  remedyFlags(looseEnds) ? [words.runsRemedies(`\`/rewind ${remedyFlags(looseEnds)}\``)] : []

function remedyOutcomes({ remedied = [] }: Partial<Remedied>, headless: boolean): string[] {
  return remedied.flatMap((outcome) => {
    const cause = sentences(describeFailure(outcome), !headless && words.outputInBanner)
    return [
      labelled(describeState(outcome), outcome.line),
      ...(outcome.state === 'failed' && cause ? [`  ${cause}`] : []),
    ]
  })
}

export const remedied = (value: Remedied, { headless }: { headless: boolean }): string[] => [
  ...remedyOutcomes(value, headless),
  ...describeLooseEnds(value.looseEnds),
  ...remedyHint(value.looseEnds),
]

export function plan({
  id,
  subject,
  files,
  units,
  onlyCopies,
  left,
  leftCount,
  git,
  looseEnds,
  whileJobs,
  rewritten = [],
  otherProject,
  movedTo,
  folderQuestion: question,
  repository,
  reduced,
  running,
  blindSpots = [],
}: Plan): string[] {
  const at = (indexes: number[]): PlannedFile[] => indexes.flatMap((index) => files[index] ?? [])
  const mains = mainFilesOf({ files, units })
  const named = (listed: PlannedFile[]): string[] => names(databasesAsOne(listed, mains))
  const lines = (keep: (file: PlannedFile) => unknown): string[] =>
    databasesAsOne(files.filter(keep), mains).map((file) => changeLine(file, at(rewritten)))
  const ticked = (indexes: number[]): number => at(indexes).filter(({ selected }) => selected).length
  const written = lines(({ selected }) => selected)
  const target = describeTarget(subject) + quoted(subject.prompt)
  return [
    ...(otherProject ? [words.otherProject] : []),
    ...(movedTo ? [words.movedTo(movedTo)] : []),
    ...(question?.kind === 'gone' ? [words.folderGone(question.folder)] : []),
    ...(question?.kind === 'twofold' ? [words.twoFolders(question.folder, question.other)] : []),
    ...(written.length > 0 ? section(words.wouldChange(target), written) : [words.wouldChangeNothing(target)]),
    ...section(
      words.plannedConflicts,
      lines(({ conflict }) => conflict),
    ),
    ...section(
      words.kept,
      named(files.filter(({ selected, conflict }, index) => !selected && !conflict && !onlyCopies.includes(index))),
    ),
    ...section(words.onlyCopies, named(at(onlyCopies))),
    ...section(
      words.wouldLoseRows,
      named(at(units.flatMap((unit) => (unit.hasNewerRows ? unit.files : []))).filter(({ selected }) => selected)),
    ),
    ...leftSection(words.cannotRestore, left, leftCount),
    ...whileJobs.flatMap((job) => section(words.whileJob(excerpt(job.label)), named(at(job.files)))),
    ...describeLooseEnds(looseEnds),
    ...describeStatus(
      git && { ...git, modified: ticked(git.modified), deleted: ticked(git.deleted), untracked: ticked(git.untracked) },
      looseEnds,
      'planned',
    ),
    ...(remedyFlags(looseEnds) ? [words.addsRemedies(`\`${remedyFlags(looseEnds)}\``)] : []),
    ...(repository?.replaces ? [words.repositoryReplaced] : []),
    ...(repository ? [words.repositoryHeld(time(repository.at))] : []),
    ...(reduced ? [words.reduced] : []),
    ...(running.length > 0 ? [words.running(listed(running.map(describeRunning)))] : []),
    ...blindSpots.map((spot) => words.blindSpots[spot]),
    words.expect(id),
  ]
}

function headline(subject: Subject, restore: Restore): string {
  const { kind, source, isPartial } = restore
  switch (subject.kind) {
    case 'rewind': {
      const what = kind === 'nothing' ? 'conversation' : source ? 'both' : 'files'
      return words.rewound(what, isPartial, describeTarget(subject) + quoted(subject.prompt))
    }
    case 'revert':
    case 'apply': {
      const [change, extent] = [describeChange(subject) + quoted(subject.prompt), extentOf(restore)]
      return extent === 'nothing'
        ? words.nothingOf[subject.kind](change)
        : words[subject.kind](change, extent === 'part')
    }
    case 'switch':
      return words.switched(subject.name ?? '')
    case 'redo':
      return words.redo(describeSubject(subject.undoes && { ...subject, kind: subject.undoes }))
    default:
      return words[subject.kind]
  }
}

/** What else the user has to know: of the fork's later turns, of work that goes on, and of a retry's prompt. */
function aftermath(
  { restore, repository, laterTurns, stillRunning, retried, asksAgain }: Applied,
  from: string,
): string[] {
  const lines: string[] = []
  if (repository?.replaces) lines.push(words.repositoryReplaced)
  if (repository)
    lines.push(words.bringsRepository(`\`/rewind ${restore.target} --files --take mine . --with-repository\``))
  if (laterTurns)
    lines.push(words.laterTurns(count(laterTurns.length, 'later turn'), from, `\`/rewind ${restore.rescue} --files\``))
  if (stillRunning) lines.push(words.notStopped(listed(stillRunning.map(describeRunning))))
  if (asksAgain) lines.push(words.asksAgain)
  if (retried !== undefined) lines.push(retried ? words.sentAgain : words.notSentAgain)
  return lines
}

/** What the banners of the conversation that a restore leads to do not say. */
export function news(report: Applied, subject: Subject, from: string): string[] {
  const { restore, repository, retried, blindSpots = [] } = report
  const unseen = { repository: repository?.replaces ? repository : undefined, retried: retried ? undefined : retried }
  return [
    ...(subject.kind === 'redo' ? [headline(subject, restore)] : []),
    ...aftermath({ ...report, ...unseen }, from),
    ...blindSpots.map((spot) => words.blindSpots[spot]),
  ]
}

/** A database that only loses a side file counts as written. */
function withDatabasesAsOne(report: Applied): Pick<Applied, 'written' | 'deleted' | 'replaced' | 'kept'> {
  const mains = new Map(Object.entries(report.databases ?? {}))
  const isSideFile = ({ path }: WirePath): boolean => mains.has(path) && !`${path}/`.startsWith(`${mains.get(path)}/`)
  const placed = new Set(names(databasesAsOne(report.written, mains)))
  const deleted = databasesAsOne(
    report.deleted.filter((file) => !isSideFile(file)),
    mains,
  ).filter(({ path }) => !placed.has(path))
  const gone = new Set(names(deleted))
  const written = databasesAsOne([...report.written, ...report.deleted.filter(isSideFile)], mains).filter(
    ({ path }) => !gone.has(path),
  )
  return {
    written,
    deleted,
    replaced: databasesAsOne(report.replaced, mains),
    kept: databasesAsOne(report.kept, mains),
  }
}

export function applied(
  report: Applied,
  subject: Subject,
  { header, headless }: { header: { id: string }; headless: boolean },
): string[] {
  const { restore, failed, left, session, blindSpots = [] } = report
  const { written, deleted, replaced, kept } = withDatabasesAsOne(report)
  const partial = report.outcome === 'partial'
  const conflicts = kept.flatMap(({ path, conflict }) => (conflict ? path + aside(describeConflict(conflict)) : []))
  const landing = labelled(subject.kind === 'rewind' ? words.fork : words.conversation, session)
  // In a fork the turn's number no longer names the point.
  const restoreOne =
    subject.kind === 'rewind' || subject.kind === 'redo'
      ? describeUsage(`\`/rewind ${restore.target} --files --exact --path <path>\``)
      : undefined
  const overwriteOne =
    restore.kind === 'revert' || restore.kind === 'apply' ? describeUsage('--take point <path>') : restoreOne
  const explained = new Set(names(left))
  const redoable = subject.kind !== 'redo' && subject.kind !== 'roll-back' && !partial
  return [
    sentences(partial && words.partly, headline(subject, restore), report.repeated && words.repeated),
    ...(report.movedTo ? [words.movedTo(report.movedTo)] : []),
    ...(written.length + deleted.length + failed.length === 0 ? [words.nothingChanged] : []),
    ...aftermath(report, header.id),
    ...section(words.written, names(written)),
    ...section(words.deleted, names(deleted)),
    ...failedSection(failed),
    ...section(words.newerRows, names(restore.newerRows ?? [])),
    ...section(words.replaced, names(replaced)),
    ...section(words.conflicts(restore.conflicted !== undefined, overwriteOne), conflicts),
    ...section(words.kept, names(kept.filter(({ conflict, path }) => !conflict && !explained.has(path)))),
    ...leftSection(words.notRestored, left),
    ...(restoreOne && left.some(({ cause }) => cause === 'open' || cause === 'only-copy')
      ? [`  ${words.restoresOne(restoreOne)}`]
      : []),
    ...remedyOutcomes(report, headless),
    ...describeAfter(restore, report.looseEnds),
    ...remedyHint(report.looseEnds),
    ...blindSpots.map((spot) => words.blindSpots[spot]),
    ...(session === header.id ? [] : [landing + aside(headless && words.goesOn)]),
    ...(headless && restore.rescue && written.length + deleted.length > 0 ? [words.rescue(restore.rescue)] : []),
    ...(redoable ? [session === header.id || headless ? words.redoHere : words.redoThere] : []),
    ...(partial ? unfinished(restore) : []),
  ]
}
