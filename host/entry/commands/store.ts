// The commands that look after the store.
import { resolve } from 'node:path'
import type { Removal } from '../../../shared/store.ts'
import type { Header } from '../../dsh/harness.ts'
import { expandHome, wirePath } from '../../support/paths.ts'
import { refuse } from '../../support/refusal.ts'
import { type Command, USAGE } from './parse.ts'
import { type Caller, type Outcome, type RunPlain, show } from './reply.ts'
import * as text from './store-text.ts'
import { relinked } from './timeline-text.ts'

export const status = async (run: RunPlain, { header, signal }: Caller): Promise<Outcome> =>
  show(await run(header, 'status', {}, signal), text.status)

export const relink = async (run: RunPlain, { header }: Caller, { operands: [from = ''] }: Command): Promise<Outcome> =>
  show(await run(header, 'relink', { from }), (value) => relinked(from, value))

export async function doctor(
  run: RunPlain,
  { header, signal }: Caller,
  { flags: { verify, repair } }: Command,
): Promise<Outcome> {
  const health = await run(header, 'doctor', { verify, repair }, signal)
  return { value: health, lines: () => text.health(health), partial: health.damaged || health.unchecked }
}

export async function gc(run: RunPlain, { header }: Caller, { flags }: Command): Promise<Outcome> {
  const dryRun = flags['dry-run']
  return removed(await run(header, 'gc', { all: flags.all, dryRun }), 'gc', dryRun)
}

/** What may be the only copy of some work goes only when the user has seen that and confirms. */
export async function deletePoints(run: RunPlain, { header }: Caller, command: Command): Promise<Outcome> {
  const { flags } = command
  const remove = await chooseDeletion(run, header, command)
  const preview = await remove(true)
  // One id that is mistyped must not pass among others that are right.
  for (const target of command.operands) {
    const own = command.operands.length > 1 ? await run(header, 'delete', { target, dryRun: true }) : preview
    if (own.points + own.keptPoints === 0) throw refuse('nothing-to-delete', { session: target })
  }
  if (flags['dry-run']) return removed(preview, 'delete', true)
  if (!flags.force && preview.lastRepository) throw refuse('delete-of-last-repository', {}, { paths: [] })
  if (!flags.force && preview.rescues + preview.named.length > 0)
    throw refuse('delete-unconfirmed', { rescues: preview.rescues, named: preview.named.length }, { paths: [] })
  return removed(await remove(false), 'delete')
}

async function chooseDeletion(
  run: RunPlain,
  header: Header,
  { operands, flags }: Command,
): Promise<(dryRun: boolean) => Promise<Removal>> {
  const day = flags['older-than']?.normalize('NFKC')
  if ([operands[0], day, flags.store].filter((way) => way !== undefined).length !== 1)
    throw refuse('delete-choice', { usage: USAGE.delete.line })
  if (flags.store !== undefined) {
    const store = resolve(header.workspace, expandHome(flags.store))
    return (dryRun) => run(header, 'deleteStore', { store, dryRun })
  }
  const [target, ...others] = day === undefined ? operands : await olderThan(run, header, day)
  if (target === undefined) throw refuse('none-that-old', { day: day ?? '' })
  return (dryRun) => run(header, 'delete', { target, others, dryRun })
}

async function olderThan(run: RunPlain, header: Header, day: string): Promise<string[]> {
  const start = new Date(`${day}T00:00`)
  if (start.toLocaleDateString('sv-SE') !== day) throw refuse('bad-date', { day })
  const { usage } = await run(header, 'status', {})
  return usage.sessions.filter(({ at }) => at < start.getTime()).map(({ session }) => session)
}

/** A purge cannot be taken back, so one that is typed in the browser is only proposed to the page, which asks. */
export async function purge(
  run: RunPlain,
  { header, headless }: Caller,
  { operands: [typed = ''], flags }: Command,
): Promise<Outcome> {
  // In a pattern, a leading `./` has a meaning.
  const path = /[*?]/.test(typed) ? typed : wirePath(header.workspace, typed)
  if (path === '') throw refuse('purge-of-everything')
  if (flags.lift) {
    const value = await run(header, 'lift', { path })
    return { value, lines: () => text.lifted(path, value) }
  }
  const asks = !headless && !flags.force && !flags['dry-run']
  const dryRun = asks || flags['dry-run']
  const removal = await run(header, 'purge', { path, dryRun })
  if (!asks) return removed(removal, 'purge', dryRun)
  if (removal.pathCount === 0) throw refuse('nothing-to-purge')
  return {
    value: { ...removal, dryRun },
    lines: () => text.proposedPurge(removal),
    partial: flags.json,
    proposedPurge: { path },
  }
}

function removed(value: Removal, verb: 'gc' | 'delete' | 'purge', dryRun?: boolean): Outcome {
  return { value, lines: () => text.removal(value, verb, dryRun), partial: value.unfinished !== undefined }
}
