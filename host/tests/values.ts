// For the host's tests, with and without dsh.
import { readTree } from '../../e2e/support/tree.ts'
import type { Refusal, Result } from '../../shared/refusal.ts'

export function valueOf<Value>(result: Result<Value>): Value {
  if (!result.ok) throw new Error(`Refused with ${result.refusal.code}: ${result.refusal.message}`)
  return result.value
}

export function refusalOf(result: Result<unknown>): Refusal {
  if (result.ok) throw new Error(`Expected a refusal, but got ${JSON.stringify(result.value).slice(0, 500)}`)
  return result.refusal
}

/** Every file of a tree with its text. */
export async function readTexts(root: string): Promise<Record<string, string>> {
  const entries = Object.entries(await readTree(root)).filter(([, { type }]) => type !== 'directory')
  return Object.fromEntries(entries.map(([path, entry]) => [path, 'text' in entry ? entry.text : entry.type]))
}

/** What `readTexts` gives after the turns with these numbers: each writes its number to `state.txt` and to `N.txt`. */
export function afterNumbered(...numbers: number[]): Record<string, string> {
  return Object.fromEntries(
    numbers.flatMap((n) => [
      [`${n}.txt`, `${n}`],
      ['state.txt', `${n}`],
    ]),
  )
}
