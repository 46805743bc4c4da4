// Names who made the changes between the last state that passes and the first that fails.
import type { Culprit, Moment } from '../../shared/bisect.ts'
import type { Author, FileChange } from '../../shared/files.ts'
import { describeTurn, type Folder } from '../timeline/folder.ts'
import type { State } from './line.ts'

export const MAX_FILES = 50

/** The changes between two states, with their authors as `session` sees them. */
export type Compare = (from: State, to: State, session?: string) => Promise<FileChange[]>

/** `states` starts at the one that passes. Those past `bad` tell in which step a change was made. */
export async function describeCulprit(
  states: State[],
  bad: number,
  turns: Folder['turns'],
  asker: string,
  compare: Compare,
): Promise<Culprit> {
  const makers: { key: string; step?: number }[] = []
  let hasOthers = false
  for (let index = 1; index <= bad; index++) {
    const [from, to] = [states[index - 1]!, states[index]!]
    if (from.contents === to.contents) continue
    // What outlasted a rewind is not the work of the turns that it took back.
    const keys = to.followsRestore ? [undefined] : await turnsBetween(from, to, compare)
    const known = keys.filter((key): key is string => key !== undefined && turns.has(key))
    hasOthers ||= keys.length > 0 && known.length === 0
    makers.push(...known.map((key) => ({ key, step: stepOf(key, states.slice(index)) })))
  }

  const suspects = [...new Set(makers.map(({ key }) => turns.get(key)!))]
  const steps = new Set(makers.map(({ step }) => step))
  const step = steps.size === 1 ? makers[0]?.step : undefined
  const [only] = suspects.length === 1 && !hasOthers ? suspects : []
  const { words: _words, ...named } = only ? describeTurn(only, asker, step) : { words: '' }
  const changes = await compare(states[0]!, states[bad]!)
  return {
    ...named,
    call: step === undefined ? undefined : only?.turn.calls?.get(step)?.[0],
    good: states[0]!.moment,
    bad: states[bad]!.moment,
    files: changes.slice(0, MAX_FILES).map(({ path }) => path),
    fileCount: changes.length,
    suspects: only ? [] : suspects.map(({ turn }) => turn.turn),
  }
}

/** The key of the turn of each author, or undefined for one who is no agent. */
async function turnsBetween(from: State, to: State, compare: Compare): Promise<(string | undefined)[]> {
  const authorsFor = async (session: string | undefined): Promise<Author[]> =>
    (await compare(from, to, session)).flatMap(({ authors }) => authors)
  const authors = await authorsFor(to.moment.session)
  const others = new Set(authors.flatMap((author) => (author.kind === 'outside' && author.session) || []))
  for (const session of others) authors.push(...(await authorsFor(session)))
  return authors.map((author) => (author.kind === 'tool' || author.kind === 'command' ? author.turn : undefined))
}

/** Another conversation's capture may have been the first to see a step's change. */
function stepOf(key: string, later: State[]): number | undefined {
  const closing: Moment | undefined = later.find(({ moment }) => moment.key === key)?.moment
  return closing?.side === 'after' ? closing.step : undefined
}
