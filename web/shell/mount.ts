import type {} from '@deepseek-ai/dsh-client-locale/client'
import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import { signal, type ReadonlySignal } from '@preact/signals'
import type { ShellSlot } from '../../shared/rpc.ts'
import { Controller } from '../controller.ts'
import { locale } from '../text/index.ts'
import { addPicker, followCommands } from './commands.ts'
import { reportingFeatures } from './features.ts'
import { withBrowserFork } from './fork.ts'
import { connectHost, type Rpc } from './rpc.ts'
import type { React } from './island.ts'
import { ShellNavigation } from './navigation.ts'
import { takeSeats } from './slots.tsx'
import { addTurnRows, fadeAimedTurns } from './transcript.ts'

/** Each feature waits for its own services, so a dsh that lacks one, or a throw, costs only that feature. */
export function mount(root: ClientContext, React: React): void {
  root.inject(['locale'], followLocale)

  root.inject(['connection', 'sessions', 'slots'], (ctx) => {
    const { rpc } = ctx.get('connection') as { rpc: Rpc }
    const navigation = new ShellNavigation({ sessions: ctx.sessions, uiWorkspace: () => ctx.get('uiWorkspace') })
    const host = withBrowserFork(connectHost(rpc), { sessions: ctx.sessions, workspaces: () => ctx.get('workspaces') })
    const seated = new Set<ShellSlot>()
    const app = new Controller(reportingFeatures(host, ctx, navigation, seated), navigation, watchVisibility(ctx))

    ctx.effect(() => () => navigation.dispose())
    ctx.effect(() => fadeAimedTurns(app.aimedTurn))
    takeSeats(ctx, React, app, navigation, seated)
    followCommands(ctx, app)
    ctx.inject(['conversationEvents'], addTurnRows)
    ctx.inject(['commandUi'], (inner) => addPicker(inner, app))
  })
}

function followLocale(ctx: ClientContext): void {
  const adopt = ({ active }: { active: string }): void => {
    locale.value = active.startsWith('zh') ? 'zh' : 'en'
  }
  adopt(ctx.locale.getLocale())
  ctx.on('locale/change', adopt)
}

function watchVisibility(ctx: ClientContext): ReadonlySignal<boolean> {
  const visible = signal(!document.hidden)
  ctx.effect(() => {
    const update = (): void => void (visible.value = !document.hidden)
    document.addEventListener('visibilitychange', update)
    return () => document.removeEventListener('visibilitychange', update)
  })
  return visible
}
