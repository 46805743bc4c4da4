// Gives a command's card the whole answer that dsh's log only refers to: from memory, or else by asking the store again.
import { createHmac } from 'node:crypto'
import { readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { LOCALES } from '../../../shared/text/locale.ts'
import type { Header } from '../../dsh/harness.ts'
import type { Engine } from '../../engine/engine.ts'
import type { Run } from '../../operations.ts'
import { Id } from '../../support/checking.ts'
import { attempt, Refused, refuse } from '../../support/refusal.ts'
import { ask } from './history.ts'
import { type Caller, Question, textOf, type Withheld } from './reply.ts'

const MAX_HELD = 200

const Reference = z.object({
  session: Id,
  at: z.number(),
  locale: z.enum(LOCALES),
  seal: z.string(),
  question: Question.optional(),
})
type Reference = z.infer<typeof Reference>

export class HeldAnswers {
  /** The held answers by reference, oldest first. */
  readonly #held = new Map<string, { workspace: string; edition: string | undefined; text: string }>()

  constructor(private readonly engine: Engine) {}

  /** Returns the reference for the log. */
  async hold({ header, locale }: Caller, { text, question }: Withheld): Promise<string> {
    const { id: session, workspace } = header
    const fields: Reference = { session, at: Date.now(), locale, seal: await sealOf(workspace, text), question }
    const reference = Buffer.from(JSON.stringify(fields)).toString('base64url')
    this.#held.set(reference, { workspace, edition: await this.#edition(header), text })
    if (this.#held.size > MAX_HELD) this.#held.delete(this.#held.keys().next().value!)
    return reference
  }

  /** The very answer that was given, or null. */
  async read(run: Run, header: Header, reference: string, signal?: AbortSignal): Promise<string | null> {
    const { workspace } = header
    const { session, at, locale, seal, question } = parseReference(reference)
    const isSame = async (text: string): Promise<boolean> => (await sealOf(workspace, text)) === seal

    const held = this.#held.get(reference)
    if (held?.workspace === workspace && held.edition === (await this.#edition(header)))
      return (await isSame(held.text)) ? held.text : null
    if (!question) return null

    // A fork inherits the card, and blame names authors as the conversation that asked sees them.
    const asker = { ...header, id: session }
    const caller: Caller = { header: asker, headless: false, locale, signal }
    // The workspace of that time was most likely captured just before or after, or is still there.
    for (const from of question.from ? [question.from] : [...(await this.#pointsAround(asker, at)), undefined]) {
      const again = await attempt(() => ask(run, caller, { ...question, from }))
      // An engine that is down does not mean that the answer is gone.
      if (!again.ok && /^(engine-|timeout|cancelled)/.test(again.refusal.code)) throw new Refused(again.refusal)
      const text = again.ok && textOf(again.value.whole, caller)
      if (text && (await isSame(text))) return text
    }
    return null
  }

  /** Call this after a purge, since a held answer may quote what was purged. */
  forgetAllIn(workspace: string): void {
    for (const [reference, held] of this.#held) if (held.workspace === workspace) this.#held.delete(reference)
  }

  /** The store's edition, which a purge in any process changes. A refusal is held even if the engine is down. */
  async #edition(header: Header): Promise<string | undefined> {
    const revision = await this.engine.call(header, 'revision', {}).catch(() => undefined)
    return revision?.split('-')[0]
  }

  async #pointsAround(header: Header, at: number): Promise<string[]> {
    const { points } = await this.engine.call(header, 'outline', { session: header.id, wholeWorkspace: true })
    const inOrder = points.toSorted((a, b) => a.at - b.at)
    const around = [inOrder.findLast((point) => point.at <= at), inOrder.find((point) => point.at > at)]
    return around.flatMap((point) => point?.id ?? [])
  }
}

function parseReference(reference: string): Reference {
  try {
    return Reference.parse(JSON.parse(Buffer.from(reference, 'base64url').toString()))
  } catch {
    throw refuse('value-unusable', { field: 'reference' })
  }
}

/**
 * A keyed hash that identifies an answer. It covers the exclusions, so that no answer outlasts a new rule. The key is
 * the folder's identity, which is not in the log; with a plain hash, a reader of the log could test guesses at a short
 * secret.
 */
async function sealOf(workspace: string, text: string): Promise<string> {
  const folder = await stat(workspace, { bigint: true }).catch(() => undefined)
  const rules = await readFile(join(workspace, '.filesnapignore'), 'utf8').catch(() => '')
  const hmac = createHmac('sha256', `${folder?.ino} ${folder?.birthtimeNs}`)
  return hmac
    .update(JSON.stringify([rules, text]))
    .digest('base64url')
    .slice(0, 8)
}
