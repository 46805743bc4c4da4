// What a bisection answers, as lines.
import { type Bisection, SKIP_EXIT_CODE, type Trial } from '../../../shared/bisect.ts'
import { aside, excerpt, listed, sentences } from '../../../shared/text/format.ts'
import { describeMoment } from '../../../shared/text/subjects.ts'
import { quoted, section } from './format.ts'
import { words } from './words/bisect.ts'

const OUTPUT_LINES = 12

type ShownTrial = Omit<Trial, 'output'> & { output?: string }
export type ShownBisection = Omit<Bisection, 'trials'> & { trials: ShownTrial[] }

const asCode = (command: string): string => `\`${excerpt(command)}\``

export function trial({ verdict = 'skip', exitCode, ...moment }: ShownTrial): string {
  const exit = verdict === 'fail' && (typeof exitCode === 'number' ? words.exit(exitCode) : words.killed)
  return `${words.verdicts[verdict]}  ${describeMoment(moment)}${aside(exit)}`
}

function outputOf(failed: ShownTrial | undefined): string[] {
  const lines = failed?.output?.trimEnd().replaceAll('\t', '  ').split(/\r?\n/).slice(-OUTPUT_LINES) ?? []
  if (!failed || !lines.some(Boolean)) return []
  return [words.output(describeMoment(failed)), ...lines.map((line) => `  ${line}`)]
}

function found({
  command,
  turn,
  step,
  prompt,
  good,
  bad,
  suspects = [],
  files = [],
  fileCount,
}: ShownBisection): string[] {
  const what = asCode(command)
  const between = good && bad && words.between(describeMoment(good), describeMoment(bad))
  if (fileCount === 0) return [sentences(words.unexplained(what), between, words.flaky)]
  const changed = section(words.changed, files, fileCount)
  if (turn !== undefined) {
    const target = step === undefined ? `${turn}` : `${turn}.${step}`
    const broke =
      step === undefined
        ? words.turnBroke(turn, quoted(prompt), what)
        : words.stepBroke(target, turn, quoted(prompt), what)
    return [sentences(broke, between), ...changed, words.revert(target)]
  }
  const cause = suspects.length > 0 ? words.hidden(what, listed(suspects.map(String))) : words.notTheAgent(what)
  const diff = ['/rewind diff', good?.point, bad?.point].filter(Boolean).join(' ')
  return [sentences(cause, between), ...changed, words.shows(`\`${diff} --patch\``)]
}

/** Why the two ends may not differ. */
function sameEnds({ command, outcome, trials, lent }: ShownBisection): string[] {
  const judged = trials.filter(({ verdict }) => verdict !== 'skip')
  const isSame = new Set(judged.map(({ verdict }) => verdict)).size === 1
  if (!isSame) return [words.notBroken(asCode(command), describeMoment(judged[0]!))]
  const heading = words.sameEnds(asCode(command), outcome === 'passes', judged.map(describeMoment).reverse())
  if (outcome === 'passes') return [heading, words.giveFailing]
  return [
    heading,
    words.nameGood,
    words.editable,
    ...(lent.length > 0 ? [words.lent(listed(lent))] : []),
    ...(judged.some(({ denied }) => denied) ? [words.denied] : []),
  ]
}

export function bisection(value: ShownBisection): string[] {
  const { outcome, command, trials, bad } = value
  const failures = trials.filter(({ verdict }) => verdict === 'fail')
  const untestable = words.untestable(asCode(command), SKIP_EXIT_CODE)
  return [
    ...(outcome === 'found' ? found(value) : outcome === 'untestable' ? [untestable] : sameEnds(value)),
    ...section(words.runs, trials.map(trial)),
    ...outputOf(failures.find(({ point }) => point === bad?.point && bad) ?? failures.at(-1)),
  ]
}

export const cancelled = (): string[] => [words.cancelled]
