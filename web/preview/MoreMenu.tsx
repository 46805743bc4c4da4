import type { JSX } from 'preact'
import type { Mode } from '../app.ts'
import { Menu, MenuItem } from '../ui/index.ts'
import type { PreviewModel } from './model.ts'
import { text } from './text.ts'

const MODES: Mode[] = ['both', 'files', 'conversation']

interface MoreMenuProps {
  model: PreviewModel
  /** Shows the rail of points, where there is one to show. */
  onChoosePoint: (() => void) | undefined
  /** Gets the element in which the diff puts its options. */
  slot(element: HTMLElement | null): void
}

/** Every choice that most restores do not need. */
export function MoreMenu({ model, onChoosePoint, slot }: MoreMenuProps): JSX.Element {
  const request = model.request.value
  const modes = model.canFork.value ? MODES.filter((mode) => mode !== 'files' || model.action !== 'retry') : []
  return (
    <Menu worded label={text.more}>
      {modes.map((mode) => (
        <MenuItem
          radio
          label={text.modes[mode]}
          checked={mode === model.mode.value}
          onSelect={() => model.setMode(mode)}
        />
      ))}
      <hr />
      {'keepMine' in request && model.mode.value !== 'conversation' && (
        <MenuItem
          label={text.keepMine}
          hint={text.keepMineHint}
          checked={request.keepMine}
          onSelect={() => model.setKeepMine(!request.keepMine)}
        />
      )}
      {onChoosePoint && <MenuItem label={text.choosePoint} onSelect={onChoosePoint} />}
      <div ref={slot} role="group" class="preview-diff-options" />
    </Menu>
  )
}
