// Nothing that a user reads may exist only in English.
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { inLocale } from './locale.ts'
import { REFUSALS } from './refusals/index.ts'
import { fill, HOLE, type Phrase, type RefusalText } from './templates.ts'
import { PHRASES, recognise, translate } from './wording.ts'

const ROOT = join(import.meta.dirname, '../..')
const SQL = /\b(SELECT|INSERT|UPDATE|DELETE|PRAGMA|CREATE|ROLLBACK|NULL)\b/
const CHINESE = /\p{Script=Han}/u

const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8')
const refusals = Object.entries<RefusalText>(REFUSALS)
const texts: Phrase[] = [
  ...refusals.map(([, { en, zh, engine }]) => ({ en: en.join(' '), zh: zh.join(''), engine })),
  ...PHRASES,
]
const holesOf = (template: string): string[] => [...new Set(template.match(HOLE))].sort()
const sample = (template: string): string => fill(template, {}, (name) => `«${name}»`)

test('every code of a refusal has a text', () => {
  const declared = read('shared/refusal.ts').replace(/\/\*[^]*?\*\/|^import .*/gm, '')
  const ofHost = [...declared.matchAll(/'([a-z-]+)'/g)].map(([, code]) => code)
  const ofEngine = [...read('engine/src/model/error.rs').matchAll(/=> "([a-z-]+)",/g)].map(([, code]) => code)
  const worded = new Set<string>(refusals.map(([, { code }]) => code))

  expect([ofHost, ofEngine]).toEqual([expect.arrayContaining(['busy', 'io']), expect.arrayContaining(['busy', 'io'])])
  expect([...ofHost, ...ofEngine].filter((code) => !worded.has(code))).toEqual([])
})

test('every text is there in Chinese, with the same facts', () => {
  for (const { en, zh, engine = en } of texts) {
    expect(zh, en).toMatch(CHINESE)
    expect(holesOf(engine), en).toEqual(holesOf(en))
    // The Chinese leaves out the system's error number.
    expect(holesOf(zh), en).toEqual(holesOf(en).filter((hole) => hole !== '{number}'))
  }
})

test('no text advises a command that only the filesnap program has', () => {
  const advised = texts.flatMap(({ en, zh }) => (en + zh).match(/`[^`]+`/g) ?? [])

  expect(advised).toContain('`/rewind status`')
  expect(advised.filter((command) => !/^`(\/rewind|dsh |npm |\{command\})/.test(command))).toEqual([])
})

test("an English message is known as its own reason, and not as another's", () => {
  for (const [reason, { en, engine }] of refusals) {
    const message = sample(engine ?? en.join(' '))
    // These are refused by the host, which tells the reason. Their next step is a list, which fits any text.
    if (/^\{valid\}$|^Usage/.test(en[1])) continue
    expect(recognise(message)?.reason, message).toBe(reason)
  }
  for (const { en, zh, engine = en } of PHRASES) {
    expect(inLocale('zh', () => translate(sample(engine)))).toBe(sample(zh))
  }
})

test('a cause within a cause is worded too, and one that is not known stays as it is', () => {
  const inChinese = (message: string): string => inLocale('zh', () => translate(message))
  const unusable = (cause: string): string =>
    `Cannot use /a b.txt: ${cause}. Check its permissions and the free disk space.`

  expect(inChinese(unusable('Permission denied (os error 13)'))).toBe(
    '无法使用 /a b.txt：没有权限。请检查其权限和磁盘剩余空间。',
  )
  expect(inChinese('Something {new}.')).toBe('Something {new}.')
})

/** The words that the engine's source can put into a message, in the runs between its `{holes}`. */
function engineWords(path: string): string[] {
  const source = read(path)
    .replace(/#\[cfg\((all\()?test[^]*/, '')
    .replace(/^\s*\/\/.*|'\\?"'|\br"[^"]*"/gm, '')
  return [...source.matchAll(/((?:expect\(|(?:panic|unreachable)!\(|reason = )\s*)?"((?:[^"\\]|\\[^])*)"/g)]
    .filter(([, forProgrammers, text]) => !forProgrammers && !SQL.test(text))
    .flatMap(([, , text]) => text.replaceAll('\\"', '"').split(/\{[^{}]*\}/))
    .filter((run) => /[a-z]+ [a-z]+ [a-z]+/i.test(run))
}

/** The words in a patch, the context of a hash, and what only the `filesnap` program can be told. */
const NOT_FOR_THE_PLUGIN = [
  /history\/patch\.rs/,
  /Edits between turns/,
  /model\/hash\.rs/,
  /does not lead to/,
  /missing field `target`/,
  /: git worktree /,
]

test('every sentence of the engine has a text', () => {
  const known = texts.flatMap(({ en, engine }) => [en, engine]).join('\n')
  const sources = globSync('engine/src/{model,store,history,disk,ops}/**/*.rs', { cwd: ROOT })
  const said = sources.flatMap((path) => engineWords(path).map((words) => [path, words]))

  expect(said.map(([, words]) => words)).toContain('Cancelled. Nothing was changed.')
  expect(
    said
      .filter(([, words]) => !known.includes(words))
      .map(([path, words]) => `${path}: ${words}`)
      .filter((line) => !NOT_FOR_THE_PLUGIN.some((pattern) => pattern.test(line))),
    'Add these to shared/text/refusals/ or engine-phrases.ts',
  ).toEqual([])
})
