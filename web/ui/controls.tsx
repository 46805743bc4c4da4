import type { ComponentChildren, ComponentProps, JSX } from 'preact'
import { useId } from 'preact/hooks'
import { Icon, type IconName } from './Icon.tsx'
import { Tooltip } from './Tooltip.tsx'

type NativeButton = Omit<ComponentProps<'button'>, 'class' | 'icon'> & { class?: string }

export interface ButtonProps extends NativeButton {
  variant?: 'outline' | 'primary' | 'ghost' | 'danger'
  small?: boolean
  icon?: IconName
}

export function Button({
  variant = 'outline',
  small,
  icon,
  class: extra = '',
  children,
  ...rest
}: ButtonProps): JSX.Element {
  return (
    <button type="button" class={`button ${variant} ${small ? 'small' : ''} ${extra}`} {...rest}>
      {icon && <Icon name={icon} size={small ? 14 : 16} />}
      {children}
    </button>
  )
}

/** A button that looks like a link, for use within a sentence. */
export function Link({ class: extra, ...rest }: NativeButton): JSX.Element {
  return <button type="button" class={extra ? `link ${extra}` : 'link'} {...rest} />
}

export interface IconButtonProps extends NativeButton {
  icon: IconName
  /** The accessible name. It is also the tooltip, unless one is given. */
  label: string
  tooltip?: string
}

export function IconButton({ icon, label, tooltip = label, class: extra = '', ...rest }: IconButtonProps): JSX.Element {
  return (
    <Tooltip text={tooltip}>
      <button type="button" class={`button small icon-only ${extra}`} aria-label={label} {...rest}>
        <Icon name={icon} />
      </button>
    </Tooltip>
  )
}

interface CheckboxProps {
  label: string
  checked: boolean
  onChange(checked: boolean): void
  /** The rest of the label. */
  children?: ComponentChildren
}

export function Checkbox({ label, checked, onChange, children }: CheckboxProps): JSX.Element {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label} {children}
    </label>
  )
}

export interface SegmentedProps<Value> {
  label: string
  value: Value
  options: { value: Value; label: string }[]
  onChange(value: Value): void
}

/** One choice among a few. They are real radio buttons, so the arrow keys work. */
export function Segmented<Value extends string>(props: SegmentedProps<Value>): JSX.Element {
  const { label, value, options, onChange } = props
  const name = useId()
  return (
    <div class="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  )
}
