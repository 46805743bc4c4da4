import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import type {} from '@deepseek-ai/dsh-client-ui-conversation/client'
import type {} from '@deepseek-ai/dsh-client-ui-layout/client'
import type { PropsRuntime } from '@deepseek-ai/dsh-client-ui-slots'
import { Fragment } from 'preact'
import type { ShellSlot } from '../../shared/rpc.ts'
import type { App } from '../app.ts'
import { TurnRow } from '../chat/TurnRow.tsx'
import { CommandCard } from '../chat/CommandCard.tsx'
import { HeaderActions } from '../chat/HeaderActions.tsx'
import { LooseEndsSlot } from '../loose-ends/Slot.tsx'
import { Overlay } from '../Overlay.tsx'
import { Banners } from '../redo/Banners.tsx'
import { common } from '../text/index.ts'
import { lazyView } from '../ui/index.ts'
import { useOfferedDraft } from './composer.ts'
import { TIMELINE_ATTRIBUTE } from './composer-room.ts'
import type { ShellFeatures } from './features.ts'
import { defineIsland, type React } from './island.ts'
import type { ShellNavigation } from './navigation.ts'
import { TURN_ROW } from './transcript.ts'

const TimelineTab = lazyView(async () => (await import('../timeline/TimelineTab.tsx')).TimelineTab)
const SubagentTab = lazyView(async () => (await import('../timeline/TimelineTab.tsx')).SubagentTab)
const StepRows = lazyView(
  async () => (await import('./step-rows.tsx')).StepRows,
  () => <></>,
)

const id = 'filesnap'
/** Without a box of its own, an empty island leaves no gap in the shell's flex layout. */
const boxless = { style: { display: 'contents' } }

const tabAttributes = {
  [TIMELINE_ATTRIBUTE]: '',
  // The shell then gives the tab a fixed height and floats the composer over it, as it does for Trajectory.
  'data-conversation-composer-overlay': '',
  style: {
    display: 'flex',
    flex: '1 1 0',
    flexDirection: 'column',
    minHeight: 0,
    marginBottom: 'var(--dsh-composer-height, 152px)',
    overflow: 'auto',
  },
} as const

type SessionSlot = Pick<PropsRuntime<'conversation.view'>, 'sessionId' | 'useSessions'>

/** A subagent's work is rewound with the turn that started it, so its own transcript gets no controls. */
const useIsSubagent = (slot: SessionSlot): boolean =>
  slot.useSessions((list) => list.byId[slot.sessionId]?.origin === 'subagent')

/** Puts our views in the shell's slots. `slots.inject` waits for a slot, so one that this dsh lacks is never filled. */
export function fillSlots(
  ctx: ClientContext,
  React: React,
  app: App,
  navigation: ShellNavigation,
  features: ShellFeatures,
): void {
  const { slots } = ctx
  const island = defineIsland(React)
  const fill = (name: ShellSlot, register: () => () => void): void =>
    void slots.inject(name, () => features.start(name, register))

  fill('shell.overlay', () =>
    slots.register({ name: 'shell.overlay', id }, () => island({ view: <Overlay app={app} />, attributes: boxless })),
  )

  fill('conversation.view', () =>
    slots.register({ name: 'conversation.view', id, order: 100, label: () => common.timeline }, (slot) =>
      island({
        view: useIsSubagent(slot) ? (
          <SubagentTab />
        ) : (
          <TimelineTab key={slot.sessionId} app={app} session={slot.sessionId} />
        ),
        quiet: false,
        attributes: tabAttributes,
      }),
    ),
  )

  fill('conversation.chat.node', () =>
    slots.register({ name: 'conversation.chat.node', key: TURN_ROW }, (slot) => {
      const { turn } = slot.node.data
      if (useIsSubagent(slot)) return null
      return island({
        view: <TurnRow app={app} session={slot.sessionId} turn={turn} />,
        attributes: { 'data-filesnap-turn': turn },
      })
    }),
  )

  fill('conversation.chat.commandview', () => {
    const removers = ['rewind', 'redo'].map((key) =>
      slots.register({ name: 'conversation.chat.commandview', key }, ({ node, sessionId }) =>
        island({
          view: <CommandCard app={app} session={sessionId} name={node.name} args={node.args} outcome={node.outcome} />,
          quiet: false,
        }),
      ),
    )
    return () => removers.forEach((remove) => remove())
  })

  fill('conversation.session.header.utilities', () =>
    slots.register({ name: 'conversation.session.header.utilities', id, order: -10 }, (slot) =>
      useIsSubagent(slot)
        ? null
        : island({
            view: <HeaderActions app={app} session={slot.sessionId} />,
            attributes: { ...boxless, 'data-filesnap-session': slot.sessionId },
          }),
    ),
  )

  // A rewind to before turn 1 leads to a blank conversation, and this is the only slot of ours that shows there.
  fill('conversation.input.dock', () =>
    slots.register({ name: 'conversation.input.dock', id, order: -10 }, (slot) => {
      useOfferedDraft(React, ctx, navigation, slot)
      if (useIsSubagent(slot)) return null
      const props = { app, session: slot.sessionId }
      const view = (
        <Fragment key={slot.sessionId}>
          <Banners {...props} />
          <LooseEndsSlot {...props} />
          <StepRows {...props} />
        </Fragment>
      )
      return island({ view, attributes: boxless })
    }),
  )
}
