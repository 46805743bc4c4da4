// The sentences of all problems are a third of the shell's budget, so they load when one is first needed.
import { signal } from '@preact/signals'
import type { Problem } from '../../shared/problem.ts'
import { problemOf, type Refusal } from '../../shared/refusal.ts'
import { sentences, visibleName } from '../../shared/text/format.ts'
import { defineText } from './locale.ts'

type Sentences = [cause: string, next: string]

/** The page's own failures. It needs these words just when it may be unable to load any others. */
const text = defineText<Record<'silent' | 'bug', Sentences>>({
  en: {
    silent: ['Rewind is not answering.', 'Check that dsh is running, and try again.'],
    bug: ['The plugin hit a bug.', 'Reload the page, and please report it.'],
  },
  zh: {
    silent: ['回退功能没有响应。', '请确认 dsh 仍在运行后再试。'],
    bug: ['插件出现了内部错误。', '请重新加载页面，并向我们反馈。'],
  },
})

const wording = signal<typeof import('../../shared/text/wording.ts') | undefined>(undefined)

export async function loadWording(): Promise<void> {
  wording.value = await import('../../shared/text/wording.ts').catch(() => undefined)
}

/** Nothing until the sentences have loaded. A view that calls this is drawn again then. */
function explain(problem: Problem): string[] | undefined {
  if (typeof problem === 'string') return [problem]
  if (!wording.value) void loadWording()
  // Backticks mark a command in plain text, and a page has no use for them.
  return wording.value?.explainProblem(problem, 'page').map((sentence) => visibleName(sentence.replaceAll('`', '')))
}

export const describeProblem = (problem: Problem): string => sentences(...(explain(problem) ?? ['…']))

/** `detail` is what the browser said, where the page itself failed. */
export function explainRefusal(refusal: Refusal): { cause: string; next: string; detail?: string } {
  const { code, reason, message } = refusal
  if (!reason && (code === 'engine-failed' || code === 'internal')) {
    const [cause, next] = code === 'internal' ? text.bug : text.silent
    return { cause, next, detail: message }
  }
  const [cause = message, next = ''] = explain(problemOf(refusal)) ?? []
  return { cause, next }
}

/** The cause and the next step on one line. */
export function describeRefusal(refusal: Refusal): string {
  const { cause, next } = explainRefusal(refusal)
  return sentences(cause, next)
}
