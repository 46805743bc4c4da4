import { signal } from '@preact/signals'
import type { JSX } from 'preact'
import { BisectButton } from '../bisect/index.ts'
import { HeaderActions } from '../chat/HeaderActions.tsx'
import type { ButtonProps } from '../ui/controls.tsx'
import { Button, IconButton, Tooltip } from '../ui/index.ts'
import type { TimelineModel } from './model.ts'
import type { TabProps } from './StopHeader.tsx'
import { text } from './text.ts'

/** On a laptop or a phone the list of conversations would take the diff's room, so there it starts folded. */
export const showsBranches = signal(innerWidth > 640 && innerHeight >= 860)

export function showWhole(model: TimelineModel, isWhole: boolean): void {
  model.showWhole(isWhole)
  if (isWhole) showsBranches.value = true
}

export function Toolbar({ app, session, model, onName }: TabProps & { onName(): void }): JSX.Element {
  const { scale, cursor } = model
  const branches = cursor.lanes.value.length
  const zoom = (factor: number) => () => scale.zoom(factor, cursor.stop.value?.x ?? 0)
  const [canZoomIn, canZoomOut] = [scale.canZoomIn.value, scale.canZoomOut.value]
  return (
    <div class="timeline-toolbar">
      <HeaderActions app={app} session={session} inTimeline />
      <BisectButton app={app} session={session} />
      {branches > 1 && (
        <Tool
          icon="chats"
          label={text.branchCount(branches)}
          hint={text.branchesHint}
          data-count={branches}
          aria-expanded={showsBranches.value}
          onClick={() => (showsBranches.value = !showsBranches.value)}
        />
      )}
      <Tool
        icon={model.scope.whole.state.value?.status === 'loading' ? 'spinner' : 'folder'}
        label={text.wholeWorkspace}
        hint={text.wholeWorkspaceHint}
        aria-pressed={model.scope.isWhole.value}
        onClick={() => showWhole(model, !model.scope.isWhole.value)}
      />
      <Tool icon="bookmark" label={text.nameAction} hint={text.nameHint} onClick={onName} />
      {/* Not `disabled`, which would drop the keyboard's focus at the last step. */}
      <IconButton icon="minus" label={text.zoomOut} aria-disabled={!canZoomOut} onClick={zoom(0.5)} />
      <IconButton icon="plus" label={text.zoomIn} aria-disabled={!canZoomIn} onClick={zoom(2)} />
    </div>
  )
}

/** A button that shrinks to its icon where there is no room, so its tooltip says in full what it does. */
function Tool({ label, hint, ...button }: ButtonProps & { label: string; hint: string }): JSX.Element {
  return (
    <Tooltip text={hint}>
      <Button small variant="ghost" class="tool" aria-label={label} {...button}>
        <span>{label}</span>
      </Button>
    </Tooltip>
  )
}
