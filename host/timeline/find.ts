// Searches the folder's whole history: the engine looks through the files and commands, and the logs have the words.
import { type Found, type HistoryEndpoints, MAX_FOUND } from '../../shared/history.ts'
import type { Match } from '../../shared/wire.ts'
import type { Conversation } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Families } from './families.ts'
import { describeTurn, type FolderTurn, readFolder } from './folder.ts'

const EXCERPT_LENGTH = 160

/** With `wholeWorkspace: false`, only this conversation and its forks are searched. */
export async function findInFolder(
  engine: Engine,
  families: Families,
  self: Conversation,
  { text, wholeWorkspace = true }: HistoryEndpoints['find']['request'],
  signal?: AbortSignal,
): Promise<Found[]> {
  const needle = text.toLowerCase()
  if (needle === '') return []
  const [matches, { stored, turns }] = await Promise.all([
    engine.call(self, 'find', { text, limit: MAX_FOUND }, { signal }),
    readFolder(families, self),
  ])
  const holds = (words: string): boolean => words.toLowerCase().includes(needle)
  const around = (words: string): string => {
    const start = Math.max(0, words.toLowerCase().indexOf(needle) - EXCERPT_LENGTH / 4)
    return words
      .slice(start, start + EXCERPT_LENGTH)
      .toWellFormed()
      .replaceAll(/\s+/g, ' ')
      .trim()
  }
  const inTurn = (held: FolderTurn, step?: number): Pick<Found, 'turn' | 'session' | 'origin'> => ({
    turn: held.turn.key,
    session: held.conversation.id,
    origin: describeTurn(held, self.id, step),
  })

  function withTurn({ step, ...match }: Match): Found {
    const held = turns.get(match.turn ?? '')
    if (!held) return match
    const ran = match.kind === 'command' ? [...held.turn.steps].find(([, tools]) => tools.some(holds)) : undefined
    return { ...match, ...inTurn(held, step ?? ran?.[0]) }
  }

  const matched = new Set(matches.map(({ turn }) => turn))
  function inWords(held: FolderTurn): Found[] {
    const { key, at, prompt, steering = [], descriptions = [] } = held.turn
    const found = (kind: Found['kind'], words: string, step?: number): Found[] =>
      holds(words) ? [{ kind, at, excerpt: around(words), ...inTurn(held, step) }] : []
    // A description mostly repeats a path or a command.
    const described = matched.has(key) ? [] : [...descriptions]
    return [
      ...found('prompt', prompt),
      ...steering.flatMap(({ step, text: words }) => found('prompt', words, step)),
      ...described.flatMap(([step, all]) => all.flatMap((words) => found('command', words, step))).slice(0, 1),
    ]
  }

  const named = stored.points.flatMap(({ id: point, name, session, at }): Found[] =>
    name && holds(name) ? [{ kind: 'name', at, session, point, excerpt: name }] : [],
  )
  let all = [...matches.map(withTurn), ...[...turns.values()].flatMap(inWords), ...named]
  if (!wholeWorkspace) {
    const { sessions } = await families.outline(self)
    all = all.filter((found) => sessions.some(({ session }) => session === found.session))
  }
  return all.toSorted((a, b) => b.at - a.at).slice(0, MAX_FOUND)
}
