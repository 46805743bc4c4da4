import { createPortal, type JSX } from 'preact'
import { IconButton, Menu, MenuItem, Notice } from '../../ui/index.ts'
import type { DiffStyle } from '../diff/layout.ts'
import type { FullWindow } from '../reading/full-window.ts'
import type { PatchActions } from '../reading/patch-actions.ts'
import { readingText } from '../reading/text.ts'
import { paneText as text } from '../text.ts'
import type { Steps } from './FileHeader.tsx'
import { preferStyle } from './preferences.ts'

export interface Whitespace {
  isHidden: boolean
  hide(hidden: boolean): void
}

interface DiffOptionsProps {
  steps: Steps
  fullWindow: FullWindow
  /** The whitespace option is undefined where the diff has to show every byte. */
  whitespace: Whitespace | undefined
  /** The style is undefined where only one layout is possible. */
  style: DiffStyle | undefined
  patch: PatchActions | undefined
  slot: HTMLElement | null | undefined
}

export function DiffOptions({ steps, fullWindow, whitespace, style, patch, slot }: DiffOptionsProps): JSX.Element {
  const toggleWindow = (): void => fullWindow.set(!fullWindow.isOn)
  const items = (
    <>
      <MenuItem label={text.nextChange} shortcut="N" onSelect={() => steps.change(1)} />
      <MenuItem label={text.previousChange} shortcut="P" onSelect={() => steps.change(-1)} />
      {steps.hasFile(1) && <MenuItem label={text.nextFile} shortcut="J" onSelect={() => steps.file(1)} />}
      {steps.hasFile(-1) && <MenuItem label={text.previousFile} shortcut="K" onSelect={() => steps.file(-1)} />}
      <hr />
      {whitespace && (
        <MenuItem
          label={text.hideWhitespace}
          checked={whitespace.isHidden}
          onSelect={() => whitespace.hide(!whitespace.isHidden)}
        />
      )}
      {style && (
        <MenuItem
          label={text.sideBySide}
          checked={style === 'split'}
          onSelect={() => preferStyle(style === 'split' ? 'unified' : 'split')}
        />
      )}
      {!fullWindow.isOn && <MenuItem label={readingText.fullWindow} shortcut="F" onSelect={toggleWindow} />}
      <hr />
      {patch && <MenuItem label={readingText.copyPatch} onSelect={patch.copy} />}
      {patch && <MenuItem label={readingText.downloadPatch} onSelect={patch.download} />}
    </>
  )
  // The full window covers the caller's menu.
  if (slot && !fullWindow.isOn) return createPortal(items, slot)
  return (
    <>
      <Menu label={text.options}>{items}</Menu>
      {fullWindow.isOn && <IconButton icon="shrink" label={readingText.leaveFullWindow} onClick={toggleWindow} />}
    </>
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
