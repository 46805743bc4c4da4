import type { JSX } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { common } from '../text/index.ts'
import { Link } from './controls.tsx'

/** A shell command for the user to copy. The page never runs it. */
export function Command({ line }: { line: string }): JSX.Element {
  const code = useRef<HTMLElement>(null)
  const [outcome, setOutcome] = useState<{ line: string; label: 'copied' | 'copyByHand' }>()

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(line)
      setOutcome({ line, label: 'copied' })
    } catch {
      // A page that is served over plain HTTP to another machine has no clipboard.
      getSelection()?.selectAllChildren(code.current!)
      setOutcome({ line, label: 'copyByHand' })
    }
  }

  return (
    <span class="command">
      <code ref={code}>{line}</code>{' '}
      <Link aria-live="polite" onClick={() => void copy()}>
        {common[outcome?.line === line ? outcome.label : 'copy']}
      </Link>
    </span>
  )
}
