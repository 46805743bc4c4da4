import type { Engine } from '../engine/engine.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Conversations, Header } from '../harness.ts'
import { count, describeSubject, listed, RECOVER } from '../support/english.ts'
import { waitFor } from '../support/waiting.ts'
import { PATIENCE_MS } from './leases.ts'

export interface Notice {
  /** For the model. */
  text: string
  /** For the folded row in the chat. */
  summary: string
}

type Drift = Calls['drift']['value']

/** What has changed behind the model's back since a turn. It is kept until the model has been told. */
interface Question {
  lastTurn: string | undefined
  asking?: Promise<unknown>
  answer?: Drift
}

const CHANGES = { modify: 'Content changed', create: 'Now exist', delete: 'No longer exist' } as const

/** Tells the model when the files are not what its conversation shows. */
export class Notices {
  readonly #engine: Engine
  readonly #conversations: Conversations
  /** By conversation, oldest first. */
  readonly #questions = new Map<string, Question[]>()

  constructor(engine: Engine, conversations: Conversations) {
    this.#engine = engine
    this.#conversations = conversations
  }

  /**
   * Call it before every step, and for the first before the turn's capture starts. It never rejects.
   * An answer that is slow or fails holds a step only briefly, and comes with a later step or turn.
   */
  async beforeStep(header: Header, step: number, signal: AbortSignal): Promise<Notice | undefined> {
    let questions = this.#questions.get(header.id) ?? []
    if (step === 1) questions = await this.#addQuestion(header, questions)
    if (questions.length === 0) return undefined
    this.#questions.set(header.id, questions)

    const asked = Promise.all(questions.map((question) => this.#ask(header, question)))
    await waitFor(waitFor(asked, signal), AbortSignal.timeout(PATIENCE_MS))
    if (signal.aborted) return undefined
    const unanswered = questions.filter(({ answer }) => !answer)
    this.#questions.set(header.id, unanswered)
    return describe(questions.flatMap(({ answer }) => answer ?? []))
  }

  async #addQuestion({ id }: Header, earlier: Question[]): Promise<Question[]> {
    // One that failed is asked again, and its answer then covers the turns since.
    if (earlier.some(({ lastTurn, asking }) => lastTurn && !asking)) return earlier
    const conversation = await this.#conversations.read(id).catch(() => undefined)
    const lastTurn = conversation?.turns.at(-1)?.key
    return [...earlier.filter((question) => question.lastTurn !== lastTurn), { lastTurn }]
  }

  #ask({ id: session, parent, workspace }: Header, question: Question): Promise<unknown> {
    const { lastTurn } = question
    return (question.asking ??= this.#engine.call(workspace, 'drift', { session, parent, lastTurn }).then(
      (answer) => (question.answer = answer),
      () => (question.asking = undefined),
    ))
  }
}

/** Where answers differ about a path, the later one holds. */
function describe(answers: Drift[]): Notice | undefined {
  const paths = [...new Map(answers.flatMap(({ paths }) => paths).map((entry) => [entry.path, entry])).values()]
  const restores = answers.flatMap(({ restores }) => restores)
  const unfinished = answers.at(-1)?.unfinished
  const lines: string[] = []

  if (paths.length > 0) {
    const causes = [...new Set(restores.map(({ subject }) => describeSubject(subject)))]
    const cause = causes.length > 0 ? listed(causes, 5) : 'work in another branch of this conversation'
    lines.push(`Some files are no longer as this conversation shows them, because of ${cause}.`)
    for (const [change, heading] of Object.entries(CHANGES)) {
      const names = paths.filter((path) => path.change === change).map(({ path }) => JSON.stringify(path))
      if (names.length > 0) lines.push(`${heading}: ${listed(names)}.`)
    }
    lines.push('The user chose this. Read these files again before you rely on them, and do not redo work unasked.')
  }
  if (unfinished) {
    const what = `A restore of this workspace (${describeSubject(unfinished.subject)}) did not finish`
    lines.push(`${what}, so the files may be a mix of two states. Tell the user, who can run ${RECOVER}.`)
  }
  if (lines.length === 0) return undefined
  const summary = unfinished ? 'A restore did not finish' : `${count(paths.length, 'file')} changed by a rewind`
  return { text: lines.join('\n'), summary }
}
