import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import type {} from '@deepseek-ai/dsh-client-ui-conversation/client'
import type {} from '@deepseek-ai/dsh-client-ui-layout/client'
import type { PropsRuntime } from '@deepseek-ai/dsh-client-ui-slots'
import type { ShellSlot } from '../../shared/rpc.ts'
import { AnswerButton, TurnRow } from '../chat/TurnRow.tsx'
import { HeaderActions } from '../chat/HeaderActions.tsx'
import type { Controller } from '../controller.ts'
import { Overlay } from '../Overlay.tsx'
import { Banners } from '../redo/Banners.tsx'
import { common } from '../text/index.ts'
import { lazyView } from '../ui/index.ts'
import { defineIsland, type React } from './island.ts'
import type { ShellNavigation } from './navigation.ts'
import { TURN_ROW, useAnswerTurn } from './transcript.ts'

const TimelineTab = lazyView(async () => (await import('../timeline/TimelineTab.tsx')).TimelineTab)
const SubagentTab = lazyView(async () => (await import('../timeline/TimelineTab.tsx')).SubagentTab)

const id = 'filesnap'
/** An island that draws nothing then leaves no gap in the shell's flex layout. */
const boxless = { style: { display: 'contents' } }

const tabAttributes = {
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

/** Puts our views in the shell's slots. One that this dsh lacks is never filled, and never enters `seated`. */
export function takeSeats(
  ctx: ClientContext,
  React: React,
  app: Controller,
  navigation: ShellNavigation,
  seated: Set<ShellSlot>,
): void {
  const { slots } = ctx
  const island = defineIsland(React)
  // In a fiber of its own, a slot that rejects our options takes no other with it.
  const seat = (name: ShellSlot, register: () => () => void): void =>
    void ctx.inject(['slots'], (own) => {
      own.slots.inject(name, () => {
        const leave = register()
        seated.add(name)
        return leave
      })
    })

  seat('shell.overlay', () =>
    slots.register({ name: 'shell.overlay', id }, () => island({ view: <Overlay app={app} />, attributes: boxless })),
  )

  seat('conversation.view', () =>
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

  seat('conversation.chat.node', () =>
    slots.register({ name: 'conversation.chat.node', key: TURN_ROW }, (slot) => {
      const { turn } = slot.node.data
      if (useIsSubagent(slot)) return null
      return island({
        view: <TurnRow app={app} session={slot.sessionId} turn={turn} />,
        attributes: { 'data-filesnap-turn': turn },
      })
    }),
  )

  seat('conversation.chat.assistant-actions', () =>
    slots.register({ name: 'conversation.chat.assistant-actions', id, order: 100 }, (slot) => {
      const turn = useAnswerTurn(slot)
      if (useIsSubagent(slot)) return null
      return island({
        view: <AnswerButton app={app} session={slot.sessionId} message={slot.messageId} turn={turn} />,
        attributes: { style: { display: 'flex' } },
      })
    }),
  )

  seat('conversation.session.header.utilities', () =>
    slots.register({ name: 'conversation.session.header.utilities', id, order: -10 }, (slot) =>
      useIsSubagent(slot)
        ? null
        : island({ view: <HeaderActions app={app} session={slot.sessionId} />, attributes: boxless }),
    ),
  )

  // The one slot that a blank conversation also shows, which is what a rewind to before turn 1 leads to.
  seat('conversation.input.dock', () =>
    slots.register({ name: 'conversation.input.dock', id, order: -10 }, (slot) => {
      useOfferedDraft(React, navigation, slot)
      if (useIsSubagent(slot)) return null
      return island({ view: <Banners key={slot.sessionId} app={app} session={slot.sessionId} />, attributes: boxless })
    }),
  )
}

function useOfferedDraft(
  React: React,
  navigation: ShellNavigation,
  slot: PropsRuntime<'conversation.input.dock'>,
): void {
  const { sessionId, inputActions } = slot
  const isEmpty = slot.useInput((input) => input.draft === '')
  React.useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined
    const unsubscribe = navigation.drafts.subscribe((drafts) => {
      clearTimeout(timer)
      if (drafts[sessionId] === undefined) return
      // The shell loads a saved draft, and starts saving new ones, only after the conversation has mounted.
      timer = setTimeout(() => {
        const text = navigation.takeDraft(sessionId)
        if (text && isEmpty) inputActions.setDraft(text)
      }, 30)
    })
    return () => {
      unsubscribe()
      clearTimeout(timer)
    }
  }, [navigation, sessionId, inputActions, isEmpty])
}
