// A short account of the work that a rewind drops, for the next attempt. No model writes it, and all of it passes the gate.
import { stripVTControlCharacters } from 'node:util'
import { isNotOurs } from '../../shared/files.ts'
import { excerpt } from '../../shared/text/format.ts'
import { defineText, inLocale, type Locale } from '../../shared/text/locale.ts'
import type { Screened } from '../../shared/wire.ts'
import type { Conversation, Outcome } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { belongsToTurn } from '../timeline/turn-points.ts'

const MAX_FILES = 20
const MAX_COMMANDS = 3
const COMMAND_LINES = 4
const OUTPUT_LINES = 12
const WORDS_LINES = 10
const LINE_LENGTH = 200
const WORDS_LINE_LENGTH = 400

const words = defineText({
  en: {
    files: 'Files changed:',
    more: (count: number) => `and ${count} more`,
    failed: (ending: string, passedLater: boolean) => `Failed (${ending})${passedLater ? ', and passed later' : ''}:`,
    earlier: (count: number) => `Earlier commands that failed: ${count}`,
    lastWords: 'The agent’s last words:',
    hiddenLine: '[left out: may hold a secret]',
    hiddenOutput: '[output left out: the command may have printed a secret]',
    nothing: 'No file was changed, and no command failed.',
  },
  zh: {
    files: '修改过的文件：',
    more: (count) => `另有 ${count} 个`,
    failed: (ending, passedLater) => `失败的命令（${ending}）${passedLater ? '，之后已通过' : ''}：`,
    earlier: (count) => `更早失败的命令：${count} 条`,
    lastWords: '智能体最后说的话：',
    hiddenLine: '[已略去：可能含有机密]',
    hiddenOutput: '[已略去输出：该命令可能打印了机密]',
    nothing: '没有修改文件，也没有命令失败。',
  },
})

export interface Dropped extends Outcome {
  source: Conversation
  /** The point that the rewind goes back to, if there is one. */
  point: string | undefined
}

const linesOf = (text: string): string[] =>
  stripVTControlCharacters(text)
    .split(/[\r\n]+/)
    .filter((line) => line.trim())

/** A line for each file that the agent changed and that the gate admits, and how many files it changed in all. */
async function changedFiles(engine: Engine, { source, point }: Dropped): Promise<{ lines: string[]; count: number }> {
  const { id: session, parent, turns } = source
  const keys = new Set<string | undefined>(turns.map(({ key }) => key))
  const { points } = await engine.call(source, 'outline', { session, parent })
  // Another fork may have the later steps of a turn that this one has only half of.
  const last = turns.at(-1)
  const isHeld = ({ turn, kind, step = 0 }: (typeof points)[number]): boolean =>
    keys.has(turn) && (turn !== last?.key || !last?.cutAt || (kind !== 'end' && step < last.cutAt))
  const end = points.findLast((other) => belongsToTurn(other) && isHeld(other))
  if (!point || !end) return { lines: [], count: 0 }

  const { files } = await engine.call(source, 'compare', { session, from: point, to: end.id })
  const own = files.filter(
    ({ authors, before, after }) =>
      !authors.every(isNotOurs) && before.kind !== 'directory' && after.kind !== 'directory',
  )
  const paths = own.map(({ path, pathBytes }) => ({ path, pathBytes }))
  const admitted = new Set((await engine.call(source, 'quotable', { paths })).map(({ path }) => path))
  const named = own.filter(({ path, gitIgnored }) => admitted.has(path) && !gitIgnored).slice(0, MAX_FILES)
  const lines = named.map(({ path, added, removed }) => `- ${excerpt(path, LINE_LENGTH)} +${added} −${removed}`)
  return { lines, count: own.length }
}

export async function writeAccount(engine: Engine, dropped: Dropped, locale: Locale): Promise<string> {
  const commands = dropped.failed.slice(-MAX_COMMANDS).map((failure) => ({
    ...failure,
    command: linesOf(failure.command),
    output: linesOf(failure.output).slice(-OUTPUT_LINES),
  }))
  const lastWords = linesOf(dropped.lastWords).slice(-WORDS_LINES)
  // Lines are judged whole, and cut only afterwards. Half a secret would not be recognised.
  const lines = [...commands.flatMap(({ command, output }) => [...command, ...output]), ...lastWords]
  const judged = await engine.call(dropped.source, 'screen', {
    since: dropped.point,
    lines: lines.map((line) => line.toWellFormed()),
  })
  const verdicts = new Map<string, Screened | undefined>(lines.map((line, index) => [line, judged[index]]))
  const files = await changedFiles(engine, dropped)

  return inLocale(locale, () => {
    const quote = (quoted: string[], length = LINE_LENGTH): string[] =>
      quoted
        .map((line) => (verdicts.get(line) === 'secret' ? words.hiddenLine : excerpt(line, length)))
        .filter((line, index, all) => line !== words.hiddenLine || all[index - 1] !== line)
    const [unnamed, earlier] = [files.count - files.lines.length, dropped.failed.length - commands.length]
    const sections = [
      files.count > 0 ? [words.files, ...files.lines, ...(unnamed > 0 ? [`- ${words.more(unnamed)}`] : [])] : [],
      earlier > 0 ? [words.earlier(earlier)] : [],
      ...commands.map(({ command, ending, output, passedLater = false }) => [
        words.failed(ending, passedLater),
        ...quote(command.slice(0, COMMAND_LINES)).map((line) => `$ ${line}`),
        ...(command.every((line) => verdicts.get(line) === 'clear') ? quote(output) : [words.hiddenOutput]),
      ]),
      lastWords.length > 0 ? [words.lastWords, ...quote(lastWords, WORDS_LINE_LENGTH)] : [],
    ]
    const written = sections.filter((section) => section.length > 0).map((section) => section.join('\n'))
    return written.join('\n\n') || words.nothing
  })
}
