import { signal } from '@preact/signals'
import type { JSX } from 'preact'
import { BisectButton } from '../bisect/BisectButton.tsx'
import { HeaderActions } from '../chat/HeaderActions.tsx'
import { Button, Menu, MenuItem, Tooltip } from '../ui/index.ts'
import type { TimelineModel } from './model.ts'
import type { TabProps } from './StopHeader.tsx'
import { text } from './text.ts'

/** On a laptop or a phone the list of conversations would take the diff's room, so there it starts folded. */
export const showsBranches = signal(innerWidth > 640 && innerHeight >= 860)

/** The map is of the related conversations. It gives its room to the list of matches, or of the workspace's turns. */
export function hasBranchMap({ cursor, scope, search }: TimelineModel): boolean {
  return cursor.lanes.value.length > 1 && !scope.isWhole.value && !scope.visited.value && !search.needle
}

export function Toolbar({ app, session, model, onName }: TabProps & { onName(): void }): JSX.Element {
  const { scale, cursor, scope } = model
  const branches = cursor.lanes.value.length
  const zoom = (factor: number) => () => scale.zoom(factor, cursor.stop.peek()?.x ?? 0)
  return (
    <div class="timeline-toolbar">
      <HeaderActions app={app} session={session} inTimeline />
      <BisectButton model={model.bisect} />
      {hasBranchMap(model) && (
        <Tooltip text={text.branchesHint}>
          <Button
            small
            variant="ghost"
            icon="chats"
            aria-label={text.branchCount(branches)}
            aria-expanded={showsBranches.value}
            data-count={branches}
            onClick={() => (showsBranches.value = !showsBranches.value)}
          >
            <span>{text.branchCount(branches)}</span>
          </Button>
        </Tooltip>
      )}
      <Menu label={text.options}>
        <MenuItem label={text.nameAction} hint={text.nameHint} onSelect={onName} />
        <MenuItem
          label={text.wholeWorkspace}
          hint={text.wholeWorkspaceHint}
          checked={scope.isWhole.value}
          onSelect={() => model.showWhole(!scope.isWhole.value)}
        />
        <hr />
        <MenuItem label={text.zoomIn} shortcut="+" disabled={!scale.canZoomIn.value} onSelect={zoom(2)} />
        <MenuItem label={text.zoomOut} shortcut="-" disabled={!scale.canZoomOut.value} onSelect={zoom(0.5)} />
      </Menu>
    </div>
  )
}
