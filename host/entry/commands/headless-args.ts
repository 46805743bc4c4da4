import { refused } from '../../support/refusal.ts'
import { splitLine } from './parse.ts'

/** The arguments that we take from dsh's own runner. cordis.patch.yml switches that runner off with the same pattern. */
export const OUR_ARGUMENTS = /^\s*(--json\s+)?(--session|--continue|\/rewind|\/redo)([\s=]|$)/

export type HeadlessRequest = { session?: string } & ({ name: 'rewind' | 'redo'; words: string[] } | { prompt: string })

const USAGE = 'Usage: dsh --profile headless [--session <id> | --continue] "<prompt, /rewind … or /redo>"'

export function parseHeadlessArguments(argv: readonly string[]): HeadlessRequest {
  const rest = [...argv]
  const wrong = (problem: string): Error => refused('bad-request', `${problem} ${USAGE}`)
  const json: string[] = []
  let session: string | undefined
  let continued = false
  while (rest[0]?.startsWith('--')) {
    const flag = rest.shift() ?? ''
    if (flag === '--') break
    if (flag === '--json') json.push(flag)
    else if (flag === '--continue') continued = true
    else if (/^--session(=|$)/.test(flag))
      session = flag.includes('=') ? flag.slice('--session='.length) : (rest.shift() ?? '')
    else throw wrong(`Unknown option ${flag}.`)
  }
  if (session === '') throw wrong('--session needs an id.')
  if (session && continued) throw wrong('--session and --continue exclude each other.')

  // The command may be one quoted argument, or words that the shell has split already.
  const [, name, line = ''] = /^\s*\/(rewind|redo)(\s.*|)$/s.exec(rest[0] ?? '') ?? []
  if (name === 'rewind' || name === 'redo')
    return { session, name, words: [...json, ...splitLine(line), ...rest.slice(1)] }
  const prompt = rest.join(' ')
  if (!prompt.trim()) throw wrong('A prompt or a command is missing.')
  if (json.length > 0) throw wrong('--json applies to commands, not to prompts.')
  return { session, prompt }
}
