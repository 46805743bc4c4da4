// From a typed line to a command. It decides nothing about targets, which need the conversation.
import { parseArgs, type ParseArgsOptionsConfig } from 'node:util'
import { SUBCOMMANDS } from '../../restore/targets.ts'
import { refuse } from '../../support/refusal.ts'
import { toShellLine } from '../../support/shell-words.ts'

const FLAGS = {
  account: { type: 'boolean' },
  all: { type: 'boolean' },
  at: { type: 'string' },
  cancel: { type: 'boolean' },
  carry: { type: 'string', multiple: true },
  conversation: { type: 'boolean' },
  'dry-run': { type: 'boolean' },
  exact: { type: 'boolean' },
  expect: { type: 'string' },
  files: { type: 'boolean' },
  force: { type: 'boolean' },
  fork: { type: 'boolean' },
  from: { type: 'string' },
  good: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  install: { type: 'boolean' },
  into: { type: 'string' },
  json: { type: 'boolean' },
  'keep-mine': { type: 'boolean' },
  'leave-running': { type: 'boolean' },
  patch: { type: 'boolean' },
  patches: { type: 'string' },
  lift: { type: 'boolean' },
  note: { type: 'string' },
  'older-than': { type: 'string' },
  'own-tests': { type: 'boolean' },
  path: { type: 'string', multiple: true },
  realign: { type: 'boolean' },
  repair: { type: 'boolean' },
  stop: { type: 'boolean' },
  store: { type: 'string' },
  take: { type: 'string', multiple: true },
  timeout: { type: 'string' },
  to: { type: 'string' },
  verify: { type: 'boolean' },
  'with-repository': { type: 'boolean' },
} as const satisfies ParseArgsOptionsConfig
const VALUE_FLAGS = Object.entries(FLAGS).flatMap(([name, { type }]) => (type === 'string' ? [`--${name}`] : []))

export type Verb = (typeof SUBCOMMANDS)[number] | 'list' | 'rewind' | 'redo'
type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>['values']

export interface Command {
  verb: Verb
  /** Targets, or the name, session, path or choice that the verb takes. */
  operands: string[]
  flags: Omit<Flags, 'take'>
  takes: { side: 'mine' | 'point'; path: string }[]
}

/** `operands` is the least and the most. The flags that a verb accepts are those in its usage line. */
export const USAGE: Record<Verb, { line: string; operands: [number, number] }> = {
  list: { line: '/rewind [--all] [--install] [--realign]', operands: [0, 0] },
  rewind: {
    line: '/rewind <target> [--fork | --files | --conversation] [--note <text>] [--account] [--keep-mine | --exact] [--take mine|point <path>]… [--path <path>]… [--expect <plan>] [--install] [--realign] [--stop] [--leave-running] [--with-repository] [--force] [--into <session>]',
    operands: [1, 1],
  },
  retry: {
    line: '/rewind retry [<turn>] [--conversation] [--note <text>] [--account] [--keep-mine | --exact] [--take mine|point <path>]… [--path <path>]… [--install] [--realign] [--stop] [--leave-running] [--with-repository] [--force]',
    operands: [0, 1],
  },
  diff: {
    line: '/rewind diff <target> [<target>] [--keep-mine | --exact] [--patch] [--path <path>]…',
    operands: [1, 2],
  },
  revert: {
    line: '/rewind revert <turn or step> [--from <session>] [--take mine|point <path>]… [--path <path>]… [--install] [--realign] [--stop] [--leave-running] [--with-repository] [--force]',
    operands: [1, 1],
  },
  apply: {
    line: '/rewind apply <turn or step> [--from <session>] [--take mine|point <path>]… [--path <path>]… [--install] [--realign] [--stop] [--leave-running] [--force]',
    operands: [1, 1],
  },
  bisect: {
    line: '/rewind bisect [--good <target>] [--carry <pattern>]… [--own-tests] [--install] [--timeout <seconds>] -- <command>, or /rewind bisect --cancel',
    operands: [0, 1],
  },
  blame: { line: '/rewind blame <path> [--at <target>]', operands: [1, 1] },
  export: {
    line: '/rewind export <target> --to <folder>, or /rewind export <turns> --patches <folder>',
    operands: [1, 1],
  },
  mark: { line: '/rewind mark <name>', operands: [1, 1] },
  redo: { line: '/redo [--install] [--realign] [--force] [--stop] [--leave-running]', operands: [0, 0] },
  repository: { line: '/rewind repository <target> --to <folder>', operands: [1, 1] },
  relink: { line: '/rewind relink <old path>', operands: [1, 1] },
  sessions: { line: '/rewind sessions', operands: [0, 0] },
  status: { line: '/rewind status', operands: [0, 0] },
  doctor: { line: '/rewind doctor [--verify] [--repair]', operands: [0, 0] },
  gc: { line: '/rewind gc [--all] [--dry-run]', operands: [0, 0] },
  delete: {
    line: '/rewind delete <session>… | --older-than <date> | --store <workspace> [--dry-run] [--force]',
    operands: [0, Infinity],
  },
  purge: { line: '/rewind purge <path or pattern> [--dry-run] [--force] [--lift]', operands: [1, 1] },
  recover: {
    line: '/rewind recover finish|roll-back [--take mine|point <path>]… [--stop] [--leave-running]',
    operands: [1, 1],
  },
  help: { line: '/rewind help [<command>]', operands: [0, Infinity] },
}

const CLASHES = [
  ['files', 'conversation'],
  ['files', 'into'],
  ['files', 'fork'],
  ['lift', 'dry-run'],
  ['keep-mine', 'patch'],
  ['keep-mine', 'exact'],
  ['to', 'patches'],
  ['cancel', 'good'],
  ['carry', 'own-tests'],
  ['conversation', 'keep-mine'],
  ['conversation', 'exact'],
  ['conversation', 'install'],
  ['conversation', 'realign'],
  ['all', 'install'],
  ['all', 'realign'],
  ['conversation', 'path'],
  ['conversation', 'take'],
  ['conversation', 'with-repository'],
] as const
/** No argument can hold one, so it is safe as a mark. */
const NUL = '\0'

// `shlex.split` will not do here: it misreads a word with quotes of both kinds, and knows no wide spaces.
/** A piece of a word: quoted, escaped or plain. */
const PIECE = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|[^\s'"\\]/gs
const WORD = new RegExp(`(?:${PIECE.source})+`, 'gs')

/** Splits as a shell does, with no expansion, and also at the wide and non-breaking spaces that input methods type. */
export function splitWords(text: string): string[] {
  const line = process.platform === 'win32' ? text.replaceAll('\\', '/') : text
  if (line.replace(WORD, '').trim()) {
    throw refuse('open-quote')
  }
  const unquote = (plain: string, single?: string, double?: string, escaped?: string): string =>
    single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain
  return (line.match(WORD) ?? []).map((word) => word.replace(PIECE, unquote))
}

/** Like `splitWords`, but what follows the `--` of a bisect is the shell's, and stays one untouched word. */
export function splitLine(line: string): string[] {
  const dashes = [...line.matchAll(WORD)].find(([word]) => word === '--')
  const head = dashes && line.slice(0, dashes.index)
  if (!dashes || !/^\s*(--json\s+)?bisect\s/i.test(head ?? '')) return splitWords(line)
  const command = line.slice(dashes.index + '--'.length).trimStart()
  return [...splitWords(head ?? ''), '--', ...(command ? [command] : [])]
}

export const asksForJson = (words: string[]): boolean =>
  words.slice(0, words.includes('--') ? words.indexOf('--') : undefined).includes('--json')

export function parseCommand(name: 'rewind' | 'redo', words: string[]): Command {
  const { values, positionals } = readFlags(words)
  const { take = [], ...flags } = values
  const named = name === 'rewind' && SUBCOMMANDS.find((word) => word === positionals[0]?.toLowerCase())
  const rest = positionals.slice(named ? 1 : 0)
  const verb: Verb = flags.help ? 'help' : name === 'redo' ? name : named || (rest.length > 0 ? 'rewind' : 'list')
  if (verb === 'help') {
    const asked = named === 'help' ? rest[0]?.toLowerCase() : name === 'redo' ? name : named || (rest[0] && 'rewind')
    return { verb, operands: asked && Object.hasOwn(USAGE, asked) ? [asked] : [], flags, takes: [] }
  }

  const usage = USAGE[verb].line
  const accepted: string[] = [...(usage.match(/(?<=--)[a-z-]+/g) ?? []), 'json']
  const stray = Object.keys(values).find((flag) => !accepted.includes(flag))
  if (stray && verb === 'list') throw refuse('flag-needs-target', { flag: stray, usage: USAGE.rewind.line })
  if (stray) throw refuse('stray-flag', { flag: stray, usage })
  const clash = CLASHES.find((pair) => pair.every((flag) => flag in values))
  if (clash) throw refuse('flags-clash', { flag: clash[0], other: clash[1], usage })

  if (verb === 'bisect') {
    const shellWords = words.includes('--') ? words.length - words.indexOf('--') - 1 : 0
    if (flags.cancel && rest.length > 0) throw refuse('cancel-with-command', { usage })
    if (!flags.cancel && (rest.length === 0 || rest.length !== shellWords)) throw refuse('command-misplaced', { usage })
  }
  const operands = groupOperands(verb, rest)
  const [least, most] = USAGE[verb].operands
  // An empty note keeps a retry from repeating the last one.
  const { note: _note, ...others } = flags
  if (operands.length < least || [...operands, ...Object.values(others).flat()].includes(''))
    throw refuse('operand-missing', { usage })
  if (operands.length > most) throw refuse('operand-extra', { word: operands[most] ?? '', usage })
  if (verb === 'repository' && !flags.to) throw refuse('folder-missing', { usage })
  if (verb === 'recover' && !/^(finish|roll-back)$/.test(operands[0] ?? '')) throw refuse('recover-choice', { usage })

  const takes = take.map((pair): Command['takes'][number] => {
    const [side, path] = pair.split(NUL)
    if ((side !== 'mine' && side !== 'point') || !path) throw refuse('take-incomplete', { usage })
    return { side, path }
  })
  return { verb, operands, flags, takes }
}

function readFlags(words: string[]): { values: Flags; positionals: string[] } {
  if (words.some((word) => word.includes(NUL))) throw refuse('nul-character')
  const rest = [...words]
  const args: string[] = []
  // `parseArgs` gives a flag one value, and reads `-1` as a flag. Such words are joined or marked with a NUL first.
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') args.push(word, ...rest.splice(0))
    else if (word === '--take') args.push(`--take=${rest.splice(0, 2).join(NUL)}`)
    else if (word.startsWith('--take=')) args.push([word, ...rest.splice(0, 1)].join(NUL))
    else if (!/^-\d/.test(word)) args.push(word)
    else if (VALUE_FLAGS.includes(args.at(-1) ?? '')) args.push(`${args.pop()}=${word}`)
    else args.push(NUL + word)
  }
  checkFlags(args)
  const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true })
  return { values, positionals: positionals.map((word) => word.replace(NUL, '')) }
}

/** Refuses all that `parseArgs` would, whose own errors are written for programmers. */
function checkFlags(args: string[]): void {
  for (const token of parseArgs({ args, options: FLAGS, strict: false, tokens: true }).tokens) {
    if (token.kind !== 'option') continue
    const { name, rawName: flag, value, inlineValue } = token
    if (!Object.hasOwn(FLAGS, name)) throw refuse('unknown-flag', { flag: flag.replaceAll(NUL, ' ') })
    const takesValue = VALUE_FLAGS.includes(flag)
    if (!takesValue && value !== undefined) throw refuse('flag-takes-no-value', { flag })
    const tookNextFlag = !inlineValue && /^-./s.test(value ?? '')
    if (takesValue && (value === undefined || tookNextFlag)) throw refuse('flag-needs-value', { flag })
  }
}

/** Several words make one operand, as in `turn 2` or `back three`. Only `diff` takes two. */
function groupOperands(verb: Verb, words: string[]): string[] {
  if (verb === 'recover')
    return words.length > 0 ? [words.join('-').toLowerCase().replace('rollback', 'roll-back')] : []
  // One word is a line for the shell already. Several were split by the user's own shell, so they are quoted again.
  if (verb === 'bisect') return words.length > 1 ? [toShellLine(words)] : words
  if (['rewind', 'retry', 'revert', 'apply', 'export', 'mark', 'repository'].includes(verb))
    return words.length > 0 ? [words.join(' ')] : []
  if (verb !== 'diff') return words
  // `turn 2` and `第 2 轮` are one target each.
  const targets: string[] = []
  for (const word of words) {
    const goesOn = word === '轮' || /^(turn|第)$/i.test(targets.at(-1) ?? '')
    targets.push(goesOn && targets.length > 0 ? `${targets.pop()} ${word}` : word)
  }
  return targets
}
