// Judges a run by today's failure. An exit code alone would blame old code for lacking what was added since.
import { type Remark, SKIP_EXIT_CODE, type Verdict } from '../../shared/bisect.ts'
import type { TestOutput } from './test-output.ts'

export interface Run extends TestOutput {
  exitCode: number | null
  /** What kept the command from ending by itself. */
  cutShort?: 'timeout' | 'install' | 'build'
  isUnknownCommand?: boolean
}

export interface Judgement {
  verdict: Verdict
  remark?: Remark
}

export interface Standard {
  today: Run
  /** The point has all of today's tests, so a run that counts fewer did not get to some. */
  hasAllTests: boolean
  /** Those of today's failing tests that are known to have passed. Until one is, any of them will do. */
  broken?: string[]
}

const UNLOADED_FILE = /\.\w+( \])?$|failed to run|loader\._FailedTest|\[(build|setup) failed\]$/

export function judgeAlone({ exitCode, cutShort }: Run): Judgement {
  if (cutShort) return { verdict: cutShort === 'timeout' ? 'fail' : 'skip', remark: cutShort }
  return { verdict: exitCode === 0 ? 'pass' : exitCode === SKIP_EXIT_CODE ? 'skip' : 'fail' }
}

export function judge(run: Run, { today, hasAllTests, broken }: Standard): Judgement {
  const alone = judgeAlone(run)
  if (run.cutShort) return today.cutShort ? alone : { ...alone, verdict: 'skip' }
  if (alone.verdict !== 'fail') return alone

  const isUnloaded = run.unloaded.some((line) => !today.unloaded.includes(line))
  const isMissing = isUnloaded || run.undefinedNames.some((line) => !today.undefinedNames.includes(line))
  const missing = { verdict: 'skip', remark: 'missing' } as const
  if (today.failed.length === 0) return isMissing ? missing : alone

  const fails = (name: string): boolean => run.failed.includes(name)
  // A test that has passed has its code, so what is missing is another test's.
  if (broken?.some(fails)) return alone
  if (!broken && today.failed.every(fails)) return isMissing ? missing : alone
  const ranThem = run.failed.length > 0 && run.total !== undefined && (!hasAllTests || run.total >= (today.total ?? 0))
  // A file that does not load counts as one test, under its own name.
  const hasUnloadedFile = isUnloaded && run.failed.some((name) => UNLOADED_FILE.test(name))
  if (ranThem && !hasUnloadedFile) return { verdict: 'pass', remark: 'others' }
  return isMissing ? missing : { verdict: 'skip', remark: 'different' }
}
