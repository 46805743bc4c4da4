import type { Restore } from '../../shared/plan.ts'
import type { LooseEnd } from '../../shared/remedies.ts'
import { count, excerpt, listed } from '../../shared/text/format.ts'
import { describeSubject } from '../../shared/text/subjects.ts'
import type { Engine } from '../engine/engine.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Conversations, Header, LoggedJob, LoggedTurn } from '../dsh/harness.ts'
import type { Notice } from '../dsh/listeners.ts'
import { describeAfter } from '../support/loose-ends-text.ts'
import { waitFor } from '../support/waiting.ts'
import { landingOf } from '../timeline/on-disk.ts'
import { PATIENCE_MS } from '../capture/leases.ts'
import type { LooseEnds } from './loose-ends.ts'
import type { Stopped, StoppedJobs } from './stopped-jobs.ts'

type Drift = Calls['drift']['value'] & {
  movedTo?: string | undefined
  looseEnds?: LooseEnd[] | undefined
  forgottenJobs?: LoggedJob[]
}

/** What has changed behind the model's back since a turn. It is kept until the model has been told. */
interface Question {
  lastTurn: string | undefined
  asking?: Promise<unknown>
  answer?: Drift
}

const CHANGES = { modify: 'Content changed', create: 'Now exist', delete: 'No longer exist' } as const

/** Tells the model when the files, or its jobs, are not what its conversation shows. */
export class Notices {
  /** The open questions by conversation, oldest first. */
  readonly #questions = new Map<string, Question[]>()

  constructor(
    private readonly engine: Engine,
    private readonly conversations: Conversations,
    private readonly looseEnds: LooseEnds,
    private readonly stoppedJobs: StoppedJobs,
  ) {}

  /**
   * Call this before every step, and for the first step before the turn's capture starts. It never rejects. If the
   * engine is slow or fails, the step waits only briefly, and the notice comes with a later step or turn.
   */
  async beforeStep(header: Header, step: number, signal: AbortSignal): Promise<Notice | undefined> {
    let questions = this.#questions.get(header.id) ?? []
    if (step === 1) questions = await this.#addQuestion(header, questions)
    if (questions.length === 0) return undefined
    this.#questions.set(header.id, questions)

    const jobs = step === 1 ? await this.stoppedJobs.untold(header.id) : []
    const asked = Promise.all(questions.map((question) => this.#ask(header, question)))
    await waitFor(asked, signal, AbortSignal.timeout(PATIENCE_MS))
    if (signal.aborted) return undefined
    const unanswered = questions.filter(({ answer }) => !answer)
    if (unanswered.length > 0) this.#questions.set(header.id, unanswered)
    else this.#questions.delete(header.id)
    for (const { told } of jobs) told.add(header.id)
    const answers = questions.flatMap(({ answer }) => answer ?? [])
    return describe(header.id, answers, jobs)
  }

  async #addQuestion({ id }: Header, earlier: Question[]): Promise<Question[]> {
    // A question that failed is asked again, and its answer then covers the turns since.
    if (earlier.some(({ lastTurn, asking }) => lastTurn && !asking)) return earlier
    const conversation = await this.conversations.read(id).catch(() => undefined)
    const lastTurn = conversation?.turns.at(-1)?.key
    return [...earlier.filter((question) => question.lastTurn !== lastTurn), { lastTurn }]
  }

  async #drift(header: Header, lastTurn: string | undefined): Promise<Drift> {
    const { id: session, parent } = header
    const [changes, { movedTo }] = await Promise.all([
      this.engine.call(header, 'drift', { session, parent, lastTurn }),
      this.engine.call(header, 'whereabouts', {}),
    ])
    const drift = { ...changes, movedTo }
    // A fork from before the first turn has seen no files, and still has to know where its rewind left Git.
    const { restores } = lastTurn || !parent ? drift : await this.engine.call(header, 'outline', { session, parent })
    if (restores.length === 0 && !drift.unfinished) return drift
    const { turns } = await this.conversations.read(session)
    const asSeen = (restore: Restore): Restore => seenFrom(session, turns, restore)
    const latest = restores.findLast(({ kind }) => kind !== 'nothing')
    const looseEnds = latest?.looseEnds && (await this.looseEnds.of(header, latest.id))
    return {
      ...drift,
      looseEnds,
      forgottenJobs: await this.stoppedJobs.forgotten(session),
      restores: restores.map(asSeen),
      unfinished: drift.unfinished && asSeen(drift.unfinished),
    }
  }

  #ask(header: Header, question: Question): Promise<unknown> {
    return (question.asking ??= this.#drift(header, question.lastTurn).then(
      (answer) => (question.answer = answer),
      () => (question.asking = undefined),
    ))
  }
}

/** A restore names its turn as the conversation that asked for it does. Here that number may be another turn's. */
function seenFrom(session: string, turns: LoggedTurn[], restore: Restore): Restore {
  const { subject, source } = restore
  if (subject?.turn === undefined) return restore
  const isHeld = subject.key === undefined ? restore.session === session : turns.some(({ key }) => key === subject.key)
  // A fork stands just before the turn that was rewound, so it knows that turn without holding it.
  const isOwn = isHeld || (source !== undefined && restore.session === session)
  return { ...restore, subject: { ...subject, of: isOwn ? undefined : (subject.of ?? '') } }
}

const describeCause = ({ subject, isPartial }: Restore): string =>
  describeSubject(subject) + (isPartial ? ' (partial: the user chose only some of its changes)' : '')

/**
 * The restores that the model may hear of. How the user went from attempt to attempt is dropped history, so only what
 * was done here since the last arrival counts. Of what was done elsewhere since, only the latest restore does.
 */
function causesFor(session: string, restores: Restore[]): Restore[] {
  const askerOf = (restore: Restore): string => restore.source ?? restore.session
  const arrival = restores.findLastIndex((restore) => landingOf(restore) === session && askerOf(restore) !== session)
  const since = restores.slice(arrival + 1)
  return since.filter((restore) => askerOf(restore) === session || restore === since.at(-1))
}

function describeConflicts({ subject, conflicted = [], conflictedCount = 0 }: Restore): string | undefined {
  if (conflictedCount === 0) return undefined
  const names = conflicted.map(({ path }) => JSON.stringify(path)).join(', ')
  const more = conflictedCount > conflicted.length ? ` and ${conflictedCount - conflicted.length} more` : ''
  const what = `These files still hold changes that ${describeSubject(subject)} was to take back`
  return `${what}, because later edits overlap them: ${names}${more}. Read them before you rely on them.`
}

/** Where answers differ about a path, the later one holds. */
function describe(session: string, answers: Drift[], jobs: Stopped[]): Notice | undefined {
  const paths = [...new Map(answers.flatMap(({ paths }) => paths).map((entry) => [entry.path, entry])).values()]
  const restores = answers.flatMap(({ restores }) => restores)
  const { unfinished, movedTo, forgottenJobs = [] } = answers.at(-1) ?? {}
  const lines: string[] = []

  if (paths.length > 0) {
    const causes = [...new Set(causesFor(session, restores).map(describeCause))]
    const cause = restores.length > 0 ? listed(causes, 5) : 'work in another branch of this conversation'
    lines.push(`Some files are no longer as this conversation shows them${cause && `, because of ${cause}`}.`)
    for (const [change, heading] of Object.entries(CHANGES)) {
      const names = paths.filter((path) => path.change === change).map(({ path }) => JSON.stringify(path))
      if (names.length > 0) lines.push(`${heading}: ${listed(names)}.`)
    }
    // A new fork, as after a retry, has not done the work that went, and its prompt may well ask for it.
    const isNewFork = restores.some(
      ({ session: to, source, subject }) => source && to === session && subject?.kind === 'rewind',
    )
    const warning = isNewFork ? '' : ', and do not redo work unasked'
    lines.push(`The user chose this. Read these files again before you rely on them${warning}.`)
  }
  const latest = restores.findLast(({ kind }) => kind !== 'nothing')
  const conflicts = latest && !latest.undone && landingOf(latest) === session ? describeConflicts(latest) : undefined
  if (conflicts) lines.push(conflicts)
  const looseEnds = answers.findLast((answer) => latest && answer.restores.includes(latest))?.looseEnds
  const withoutJobs = looseEnds?.filter(({ kind }) => kind !== 'job')
  const unsettled = latest ? describeAfter(latest, withoutJobs) : []
  if (latest && unsettled.length > 0 && (paths.length > 0 || landingOf(latest) === session)) {
    lines.push(
      `Loose ends of ${describeSubject(latest.subject)}, with the commands that would settle them:`,
      ...unsettled,
    )
    if (looseEnds?.some(({ kind }) => kind === 'packages')) lines.push('Reinstall before you rely on those packages.')
    lines.push('Check `git status`, and change Git only if the user asks.')
  }
  if (unfinished) {
    const what = `A restore of this workspace (${describeSubject(unfinished.subject)}) did not finish`
    lines.push(
      `${what}, so the files may be a mix of two states. Tell the user, who can run \`/rewind recover finish\` or \`/rewind recover roll-back\`.`,
    )
  }
  if (movedTo) {
    const what = `This project's folder has moved to ${JSON.stringify(movedTo)}, so your working directory is no longer it.`
    lines.push(`${what} Change nothing there. Tell the user to go on in a conversation in the new folder.`)
  }
  const isOnlyJobs = lines.length === 0
  for (const { id, label, restarted } of jobs) {
    const command = JSON.stringify(excerpt(label))
    const since = restarted ? `The user started its command again, as the job ${restarted.id}.` : 'It no longer runs.'
    lines.push(`The user stopped the background job ${id} (${command}) for a rewind. ${since}`)
  }
  for (const { id, label } of forgottenJobs)
    lines.push(`The background job ${id} (${JSON.stringify(excerpt(label))}) was stopped. It no longer runs.`)
  if (lines.length === 0) return undefined
  const text = lines.join('\n')
  if (isOnlyJobs) return { text, summary: 'Background work was stopped for a rewind' }
  if (movedTo) return { text, summary: 'The folder has moved' }
  if (unfinished) return { text, summary: 'A restore did not finish' }
  if (paths.length > 0) return { text, summary: `${count(paths.length, 'file')} changed by a rewind` }
  if (conflicts) return { text, summary: 'Some changes were not taken back' }
  return { text, summary: 'Loose ends of a rewind' }
}
