// What a bisection answers, as lines.
import type { Bisection, Trial } from '../../../shared/bisect.ts'
import { notesOn, ranOutOfTime, remarksOn } from '../../../shared/text/bisect.ts'
import { aside, excerpt, listed, sentences } from '../../../shared/text/format.ts'
import { describeMoment } from '../../../shared/text/subjects.ts'
import { quoted, section } from './format.ts'
import { words } from './words/bisect.ts'

const OUTPUT_LINES = 12

type ShownTrial = Omit<Trial, 'output'> & { output?: string }
export type ShownBisection = Omit<Bisection, 'trials'> & { trials: ShownTrial[] }

const asCode = (command: string): string => `\`${excerpt(command)}\``

export function trial(shown: ShownTrial): string {
  const { verdict = 'skip', exitCode, remark } = shown
  const exit = verdict === 'fail' && !remark ? [typeof exitCode === 'number' ? words.exit(exitCode) : words.killed] : []
  return `${words.verdicts[verdict]}  ${describeMoment(shown)}${aside(listed([...remarksOn(shown), ...exit]))}`
}

function outputOf(failed: ShownTrial | undefined): string[] {
  const lines = failed?.output?.trimEnd().replaceAll('\t', '  ').split(/\r?\n/).slice(-OUTPUT_LINES) ?? []
  if (!failed || !lines.some(Boolean)) return []
  return [words.output(describeMoment(failed)), ...lines.map((line) => `  ${line}`)]
}

function found(value: ShownBisection): string[] {
  const { command, turn, step, prompt, session = '', title, good, bad, suspects = [], files = [], fileCount } = value
  const what = asCode(command)
  const between = good && bad && words.between(describeMoment(good), describeMoment(bad))
  if (fileCount === 0) return [sentences(words.unexplained(what), between, words.flaky)]
  const changed = section(words.changed, files, fileCount)
  if (turn !== undefined) {
    const target = step === undefined ? `${turn}` : `${turn}.${step}`
    const where = title === undefined ? '' : words.inConversation(quoted(title), session)
    const broke =
      step === undefined
        ? words.turnBroke(turn, quoted(prompt), where, what)
        : words.stepBroke(target, turn, quoted(prompt), where, what)
    // Reverting a test mends nothing.
    const revert = value.withTest ? [] : [words.revert(where ? `${target} --from ${session}` : target)]
    return [sentences(broke, between), ...changed, ...revert]
  }
  const cause = suspects.length > 0 ? words.hidden(what, listed(suspects.map(String))) : words.notTheAgent(what)
  const diff = ['/rewind diff', good?.point, bad?.point].filter(Boolean).join(' ')
  return [sentences(cause, between), ...changed, words.shows(`\`${diff} --patch\``)]
}

export function bisection(value: ShownBisection): string[] {
  const { outcome, command, trials, bad, packages, carriedCount } = value
  const failures = trials.filter(({ verdict }) => verdict === 'fail')
  const isDoubtful = outcome === 'fails' || outcome === 'found'
  return [
    ...(outcome === 'found' ? found(value) : [words.noAnswer(asCode(command))]),
    ...notesOn(value),
    ...(isDoubtful && carriedCount > 0 ? [words.carry] : []),
    ...(packages ? [words.install(asCode(packages.line))] : []),
    ...(ranOutOfTime(value) ? [words.timeout] : []),
    ...section(words.runs, trials.map(trial)),
    ...outputOf(failures.find(({ point }) => point === bad?.point && bad) ?? failures[0]),
  ]
}

export const cancelled = (): string[] => [words.cancelled]
