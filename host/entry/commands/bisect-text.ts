// What a bisection answers, as lines.
import { type Bisection, type Moment, SKIP_EXIT_CODE, type Trial } from '../../../shared/bisect.ts'
import { excerpt, listed } from '../../support/english.ts'
import { quoted, section } from './format.ts'

const OUTPUT_LINES = 12

function describeMoment({ side, turn, step, name }: Moment): string {
  if (side === 'now') return 'now'
  if (side === 'point') return name ? `at "${name}"` : 'at a saved point'
  return `${side} ${step === undefined ? `turn ${turn}` : `step ${turn}.${step}`}`
}

export function trial({ verdict, exitCode, ...moment }: Trial): string {
  const exit = verdict === 'fail' ? ` (${exitCode === null ? 'killed' : `exit ${exitCode}`})` : ''
  return `${verdict}  ${describeMoment(moment)}${exit}`
}

function outputOf(failed: Trial | undefined): string[] {
  const lines = failed?.output.trimEnd().replaceAll('\t', '  ').split(/\r?\n/).slice(-OUTPUT_LINES) ?? []
  if (!failed || !lines.some(Boolean)) return []
  return [`The end of its output ${describeMoment(failed)}:`, ...lines.map((line) => `  ${line}`)]
}

function found({ command, turn, step, prompt, good, bad, suspects = [], files = [], fileCount }: Bisection): string[] {
  const what = `\`${excerpt(command)}\``
  const between = good && bad ? `It passes ${describeMoment(good)} and fails ${describeMoment(bad)}.` : ''
  if (fileCount === 0) {
    return [`No file explains why ${what} fails. ${between} The files are the same, so the command may be flaky.`]
  }
  const changed = section('Changed', files, fileCount)
  if (turn !== undefined) {
    const target = step === undefined ? `${turn}` : `${turn}.${step}`
    const who = step === undefined ? `Turn ${turn}` : `Step ${target} of turn ${turn}`
    return [
      `${who}${quoted(prompt)} broke ${what}. ${between}`,
      ...changed,
      `\`/rewind revert ${target}\` takes it back.`,
    ]
  }
  const cause =
    suspects.length > 0
      ? `Skipped points hide which change broke ${what}. These turns may have: ${listed(suspects.map(String))}.`
      : `A change that is not known to be the agent's broke ${what}.`
  const diff = ['/rewind diff', good?.point, bad?.point].filter(Boolean).join(' ')
  return [`${cause} ${between}`, ...changed, `\`${diff} --patch\` shows it.`]
}

/** Why the two ends may not differ. */
function sameEnds({ command, outcome, trials, lent }: Bisection): string[] {
  const judged = trials.filter(({ verdict }) => verdict !== 'skip')
  const ends = judged.map(describeMoment).reverse().join(' and ')
  const isSame = new Set(judged.map(({ verdict }) => verdict)).size === 1
  const what = `\`${excerpt(command)}\``
  if (!isSame)
    return [`${what} passes ${describeMoment(judged[0]!)}, so nothing is broken to find. Give a command that fails.`]
  const editable =
    'it may be testing the real workspace and not the copy, as with an editable install (`pip install -e`, `npm link`) or an absolute path. Point it at the current directory, for example with PYTHONPATH=.'
  const heading = `The ends do not differ: ${what} ${outcome} ${ends}, so no turn can be named.`
  if (outcome === 'passes')
    return [heading, 'Give a command that fails now. If this one does, the cause is not in the recorded files.']
  return [
    heading,
    'If the test or its files came later, name a point where it passed with --good <target>.',
    `If it did pass there, ${editable}`,
    ...(lent.length > 0 ? [`These were lent to the copy as they are now: ${listed(lent)}.`] : []),
    ...(judged.some(({ denied }) => denied) ? ["The conversation's sandbox refused a write."] : []),
  ]
}

export function bisection(value: Bisection): string[] {
  const { outcome, command, trials, bad } = value
  const failures = trials.filter(({ verdict }) => verdict === 'fail')
  const untestable = `\`${excerpt(command)}\` exited with ${SKIP_EXIT_CODE} too often to leave two points to compare.`
  return [
    ...(outcome === 'found' ? found(value) : outcome === 'untestable' ? [untestable] : sameEnds(value)),
    ...section('Runs', trials.map(trial)),
    ...outputOf(failures.find(({ point }) => point === bad?.point && bad) ?? failures.at(-1)),
  ]
}
