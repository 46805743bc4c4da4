import type { Bisection, Trial } from '../../../shared/bisect.ts'
import { inLocale } from '../../../shared/text/locale.ts'
import type { Run } from '../../operations.ts'
import { refuse } from '../../support/refusal.ts'
import * as text from './bisect-text.ts'
import type { Command } from './parse.ts'
import { bareRefusal, bothWays, type Caller, type Quoting } from './reply.ts'

export async function bisect(
  run: Run,
  { header, locale, signal, progress }: Caller,
  { operands: [command = ''], flags }: Command,
): Promise<Quoting> {
  if (flags.cancel) {
    const before = await run(header, 'bisection', {})
    if (before?.outcome !== 'running') throw refuse('no-search')
    const ended = await run(header, 'endBisect', {})
    return bothWays(ended, ended && withoutOutput(ended), () => ({ lines: text.cancelled }))
  }
  const onTrial = (trial: Trial): void => progress?.(inLocale(locale, () => text.trial(trial)))
  const { good, carry, install } = flags
  const timeout = flags.timeout === undefined ? undefined : Number(flags.timeout)
  const choices = { good, carry, ownTests: flags['own-tests'], install, timeout }
  const whole = await run(header, 'bisectToEnd', { command, ...choices, onTrial }, signal)
  return bothWays(whole, withoutOutput(whole), (value) => ({
    lines: () => text.bisection(value),
    partial: value.outcome !== 'found',
  }))
}

const withoutOutput = ({ trials, refusal, ...rest }: Bisection): text.ShownBisection => ({
  ...rest,
  trials: trials.map(({ output: _output, ...trial }) => trial),
  refusal: refusal && bareRefusal(refusal),
})
