import { refuse } from '../../support/refusal.ts'
import { splitLine } from './parse.ts'

/** The arguments that we take from dsh's own runner. cordis.patch.yml switches that runner off with the same pattern. */
export const OUR_ARGUMENTS = /^\s*(--json\s+)?(--session|--continue|\/rewind|\/redo)([\s=]|$)/

export type HeadlessRequest = { session?: string } & ({ name: 'rewind' | 'redo'; words: string[] } | { prompt: string })

const usage = 'dsh --profile headless [--session <id> | --continue] "<prompt, /rewind … or /redo>"'

export function parseHeadlessArguments(argv: readonly string[]): HeadlessRequest {
  const rest = [...argv]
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
    else throw refuse('unknown-headless-flag', { flag, usage })
  }
  if (session === '') throw refuse('session-id-missing', { usage })
  if (session && continued) throw refuse('flags-clash', { flag: 'session', other: 'continue', usage })

  // The command may be one quoted argument, or words that the shell has split already.
  const [, name, line = ''] = /^\s*\/(rewind|redo)(\s.*|)$/s.exec(rest[0] ?? '') ?? []
  if (name === 'rewind' || name === 'redo')
    return { session, name, words: [...json, ...splitLine(line), ...rest.slice(1)] }
  const prompt = rest.join(' ')
  if (!prompt.trim()) throw refuse('prompt-missing', { usage })
  if (json.length > 0) throw refuse('json-with-prompt', { usage })
  return { session, prompt }
}
