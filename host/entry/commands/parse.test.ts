import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { join, quote } from 'shlex'
import { describe, expect, test } from 'vitest'
import { excerpt } from '../../../shared/text/format.ts'
import { Refused } from '../../support/refusal.ts'
import { visible } from '../../support/terminal.ts'
import { OUR_ARGUMENTS, parseHeadlessArguments } from './headless-args.ts'
import { parseCommand, splitWords, USAGE } from './parse.ts'

const parse = (line: string) => parseCommand('rewind', splitWords(line))
const fuzz = { seed: Number(process.env.FILESNAP_SEED ?? 1), numRuns: process.env.FILESNAP_LONG ? 2_000_000 : 3000 }

describe('a typed line', () => {
  test.each([
    ['', { verb: 'list', operands: [] }],
    ['  --all ', { verb: 'list', flags: { all: true } }],
    ['turn\u3000 2 --files', { verb: 'rewind', operands: ['turn 2'], flags: { files: true } }],
    ['--keep-mine #2', { verb: 'rewind', operands: ['#2'] }],
    ['-1', { verb: 'rewind', operands: ['-1'] }],
    ['DIFF turn 1 turn #3', { verb: 'diff', operands: ['turn 1', 'turn #3'] }],
    ['diff turn 1', { verb: 'diff', operands: ['turn 1'] }],
    ['mark before the refactor', { verb: 'mark', operands: ['before the refactor'] }],
    ['recover roll back', { verb: 'recover', operands: ['roll-back'] }],
    ['purge -- -odd', { verb: 'purge', operands: ['-odd'] }],
    [`2 --path "a b" --path='c"d' --path e\\ f --path -1.txt`, { flags: { path: ['a b', 'c"d', 'e f', '-1.txt'] } }],
    [
      '2 --take mine -a --take=point b',
      {
        takes: [
          { side: 'mine', path: '-a' },
          { side: 'point', path: 'b' },
        ],
      },
    ],
    ['2 --expect -1', { flags: { expect: '-1' } }],
    ['repository -1 --to -2', { operands: ['-1'], flags: { to: '-2' } }],
    ['export 1..2 --patches -1', { flags: { patches: '-1' } }],
    ['apply 2 --from -1', { flags: { from: '-1' } }],
    ['delete --store -1', { flags: { store: '-1' } }],
    ['delete --older-than -1', { flags: { 'older-than': '-1' } }],
    ['--files -1', { operands: ['-1'], flags: { files: true } }],
    [String.raw`purge '\"'"'"`, { operands: [String.raw`\"'`] }],
    ['2 --help', { verb: 'help' }],
  ])('%j is understood', (line, command) => {
    expect(parse(line)).toMatchObject(command)
  })

  test.each([
    ['--files', 'needs a target'],
    ['2 --all', '--all does not apply here'],
    ['2 --take theirs a', '"mine" or "point"'],
    ['2 --take mine', '"mine" or "point"'],
    ['2 --path', '--path'],
    ['2 --path ""', 'missing'],
    ['2 --conversation --keep-mine', 'exclude each other'],
    ['diff', 'missing'],
    ['diff 1 2 3', '"3" is one word too many'],
    ['purge my file', '"file" is one word too many'],
    ['recover now', 'finish or roll-back'],
    ["mark it's", 'quote'],
  ])('%j is refused', (line, message) => {
    expect(() => parse(line)).toThrow(message)
  })

  test('any line gives a well-formed command or a refusal', { timeout: 0 }, async () => {
    const vocabulary = Object.values(USAGE).flatMap(({ line }) => line.split(/[ [\]|…]+/))
    const noise = [
      '--',
      '-',
      '-1',
      '--take=mine',
      '--into=',
      '--json',
      '--__proto__',
      '"',
      "'",
      '\\',
      '$"',
      "$'\\0'",
      '\0',
      'turn',
      '2',
    ]
    const word = fc.oneof(fc.constantFrom(...vocabulary, ...noise), fc.string({ unit: 'binary', maxLength: 5 }))
    await fc.assert(
      fc.property(fc.array(word, { maxLength: 6 }), fc.constantFrom('rewind', 'redo'), (words, name) => {
        let command
        try {
          parseHeadlessArguments(['--continue', ...words, 'prompt'])
          command = parseCommand(name, splitWords(words.join(' ')))
        } catch (error) {
          return error instanceof Refused && error.refusal.code === 'bad-request'
        }
        const [least, most] = USAGE[command.verb].operands
        const { length } = command.operands
        return length >= least && length <= most && !JSON.stringify(command).replaceAll('\\\\', '').includes('\\u0000')
      }),
      fuzz,
    )
  })

  test('any quoted path comes through unchanged', { timeout: 0 }, async () => {
    const character = fc.oneof(
      fc.constantFrom(...' \u00a0\u3000"\'\\$#\n-'),
      fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
    )
    const path = fc.string({ unit: character, minLength: 1 }).filter((text) => !text.includes('\0'))
    await fc.assert(
      fc.property(path, (typed) => {
        const { flags, takes } = parse(`2 --path=${quote(typed)} ${join(['--take', 'mine', typed])}`)
        return flags.path[0] === typed && takes[0].path === typed
      }),
      fuzz,
    )
  })
})

describe('headless arguments', () => {
  test.each([
    [['/rewind 2 --path "a b"'], { name: 'rewind', words: ['2', '--path', 'a b'] }],
    [['/rewind', '2', '--path', 'a b'], { name: 'rewind', words: ['2', '--path', 'a b'] }],
    [['--json', '--session=s', ' /redo'], { session: 's', name: 'redo', words: ['--json'] }],
    [['--continue', 'fix', 'it'], { prompt: 'fix it' }],
    [['--session', 's', '/rewinder is a path'], { session: 's', prompt: '/rewinder is a path' }],
  ])('%j are ours', (argv, request) => {
    expect(argv.join(' ')).toMatch(OUR_ARGUMENTS)
    expect(parseHeadlessArguments(argv)).toEqual(request)
  })

  test.each(['explain /rewind', '/rewinder', '--help', '--session-id s task', '--json task'])(
    "%j stay with dsh's runner",
    (line) => {
      expect(line).not.toMatch(OUR_ARGUMENTS)
    },
  )

  test('the patch switches that runner off for the same ones', () => {
    expect(readFileSync('cordis.patch.yml', 'utf8')).toContain(`${OUR_ARGUMENTS}.test(`)
  })
})

test('text for a terminal has no control character, and JSON stays the same JSON', async () => {
  const character = fc.oneof(
    fc.constantFrom(...'\u001b\u009b\u007f\n\u202e\\'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  )
  await fc.assert(
    fc.property(fc.string({ unit: character }), (text) => {
      expect(visible(text)).not.toMatch(/[\p{Cc}\u202e]/u)
      expect(JSON.parse(visible(JSON.stringify(text)))).toBe(text)
      expect(excerpt(text, 3).isWellFormed()).toBe(true)
    }),
    { ...fuzz, numRuns: 1000 },
  )
})
