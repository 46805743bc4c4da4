// From a problem to the reader's words.
import type { Fact, Facts, HolesOf, Problem, ProblemReason } from '../problem.ts'
import { describeFact } from './facts.ts'
import { sentences } from './format.ts'
import { currentLocale, inLocale, type Locale } from './locale.ts'
import { en } from './problems-en.ts'
import { SYSTEM_ERRORS, zh } from './problems-zh.ts'

type HolesIn<Reason extends ProblemReason> = HolesOf<(typeof en)[Reason] | (typeof zh)[Reason]>

/** The engine's reasons that have no sentence, or whose sentences name a fact that the engine does not give. */
type Unworded<Each = Problem> = Each extends { reason: infer Reason; facts?: infer Given }
  ? Reason extends ProblemReason
    ? [Exclude<HolesIn<Reason>, keyof Given>] extends [never]
      ? never
      : Reason
    : string extends Reason
      ? never
      : Reason
  : never

/** While a reason is unworded, this does not compile, and the error names that reason. */
const TABLES: [Unworded] extends [never] ? Record<Locale, Record<string, string>> : Unworded = { en, zh }

/** A typed command's answer advises flags, and a page advises its own controls. */
export type Medium = 'text' | 'page'

export function explainProblem(problem: Problem, medium: Medium = 'text'): [cause: string, next: string] {
  if (typeof problem === 'string') return [problem, '']
  const { reason, facts = {} } = problem as { reason: string; facts?: Facts }
  const locale = currentLocale()
  const ofSystem = reason === 'system' && locale === 'zh' ? SYSTEM_ERRORS[facts.kind as string] : undefined
  const [cause = '', next = '', nextOnPage = next] = (ofSystem ?? TABLES[locale][reason] ?? reason).split(' | ')
  const fill = (template: string): string =>
    template.replace(/\{(\w+)\}/g, (_hole, name: string) => format(name, facts[name] ?? '', medium))
  return [fill(cause), fill(medium === 'page' ? nextOnPage : next)]
}

function format(name: string, fact: Fact, medium: Medium): string {
  // Another program's error may run over several lines.
  const nested = (problem: Problem): string =>
    describeProblem(problem, medium)
      .trim()
      .replace(/\s*\n\s*/g, ' ')
  if (name === 'cause' || name === 'effect') return nested(fact as Problem)
  return name === 'causes' ? sentences(...(fact as Problem[]).map(nested)) : describeFact(name, fact)
}

/** The cause and the next step on one line. */
export const describeProblem = (problem: Problem, medium?: Medium): string =>
  sentences(...explainProblem(problem, medium))

/** For programs and logs. */
export const inEnglish = (problem: Problem): string => inLocale('en', () => describeProblem(problem))
