// Brings a preview up to date, and decides whether the user has to see it again.
import type { Refreshed, Resolution, Selection } from '../../shared/plan.ts'
import type { Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { Refused, refuse } from '../support/refusal.ts'
import { present } from './planning.ts'
import { type CheckedPlan, withRunning } from './running.ts'

/** A plan, and what the user has chosen from it. */
export interface Choice {
  plan: CheckedPlan
  selection?: Selection
  resolutions?: Resolution[]
}

interface Replanned extends Required<Choice> {
  news: number[]
  /** The user has sent a prompt since the preview. A turn that a stopped job woke does not count. */
  hasNewPrompt: boolean
  restoredSince: boolean
}

async function replan(
  parts: Parts,
  header: Header,
  { plan: seen, selection, resolutions }: Choice,
): Promise<Replanned> {
  const { engine, families, unrecorded, harness, leases } = parts
  const self = await harness.conversations.read(header.id)
  await unrecorded.record(header.workspace)
  await leases.renew()
  const { newTurns, ...answer } = await engine.call(header, 'replan', {
    plan: seen.id,
    selection,
    resolutions,
  })
  const members = newTurns.length > 0 ? await families.members(self, await families.outline(self)) : []
  const automatic = members.flatMap(({ turns }) => turns.filter(({ origin }) => origin === 'automatic'))
  const hasNewPrompt = newTurns.some((key) => !automatic.some((turn) => turn.key === key))
  return { ...answer, hasNewPrompt, plan: await withRunning(parts, self, answer.plan) }
}

const refreshedOf = (parts: Parts, { plan, selection, resolutions, news }: Replanned): Refreshed => ({
  plan: present(parts, plan),
  selection,
  resolutions,
  news,
})

/** The same choice, with what stopped work wrote since the preview. Any other news refuses it with `plan-stale`. */
export async function catchUp(parts: Parts, header: Header, seen: Choice): Promise<Choice> {
  const now = await replan(parts, header, seen)
  // The engine tells whether this is a repeat of that restore, or is stale.
  if (now.restoredSince) return seen
  if (now.news.length === 0 && !now.hasNewPrompt) return now

  const files = now.news.flatMap((index) => now.plan.files[index] ?? [])
  const changed = files.map(({ path, pathBytes }) => ({ path, pathBytes }))
  const fields = { changed, refreshed: refreshedOf(parts, now) }
  if (now.hasNewPrompt) throw refuse('turn-began', {}, fields)
  throw refuse('changed-before-stop', { paths: changed.map(({ path }) => path) }, fields)
}

/** Adds the new preview to the refusal of a stale one, if it can be made. Other errors stay as they are. */
export async function withRefreshed(parts: Parts, header: Header, seen: Choice, error: unknown): Promise<unknown> {
  const refusal = error instanceof Refused ? error.refusal : undefined
  if (refusal?.code !== 'plan-stale' || refusal.refreshed) return error
  const now = await replan(parts, header, seen).catch(() => undefined)
  return now ? new Refused({ ...refusal, refreshed: refreshedOf(parts, now) }) : error
}
