import type { JSX } from 'preact'
import { Checkbox, Notice, Segmented } from '../../ui/index.ts'
import type { DiffStyle } from '../diff/layout.ts'
import { paneText as text } from '../text.ts'
import { preferStyle } from './preferences.ts'

export interface Whitespace {
  isHidden: boolean
  hide(hidden: boolean): void
}

interface DiffOptionsProps {
  /** The whitespace option is undefined where the diff has to show every byte. */
  whitespace: Whitespace | undefined
  /** The style is undefined where only one layout is possible. */
  style: DiffStyle | undefined
}

export function DiffOptions({ whitespace, style }: DiffOptionsProps): JSX.Element {
  return (
    <div class="review-options">
      {whitespace && <Checkbox label={text.hideWhitespace} checked={whitespace.isHidden} onChange={whitespace.hide} />}
      {style && (
        <Segmented
          label={text.layout}
          value={style}
          options={(['split', 'unified'] as const).map((value) => ({ value, label: text.styles[value] }))}
          onChange={preferStyle}
        />
      )}
    </div>
  )
}

/** Says how many lines are hidden. In a preview it also warns that they are written too. */
export function HiddenLines({ count, restoring }: { count: number; restoring: boolean }): JSX.Element {
  return restoring ? (
    <div class="review-notes">
      <Notice tone="warning">{text.hiddenButWritten(count)}</Notice>
    </div>
  ) : (
    <p class="review-hidden">{text.hiddenLines(count)}</p>
  )
}
