import type {} from '@deepseek-ai/dsh-client-locale/client'
import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import { signal, type ReadonlySignal } from '@preact/signals'
import { App } from '../app.ts'
import { locale } from '../text/index.ts'
import { addPicker, followCommands, runRedoAtOnce } from './commands.ts'
import { shrinkComposerBelowTimeline } from './composer-room.ts'
import { ShellFeatures } from './features.ts'
import { connectHost, type Connection } from './rpc.ts'
import type { React } from './island.ts'
import { ShellNavigation } from './navigation.ts'
import { fillSlots } from './slots.tsx'
import { addTurnRows, fadeAimedTurns } from './transcript.ts'

/** Resolves when the app has started, and rejects if the shell's basic services are not as we know them. */
export function mount(root: ClientContext, React: React): Promise<void> {
  root.inject(['locale'], followLocale)
  return new Promise((resolve, reject) => {
    root.inject(['connection', 'sessions', 'slots'], (ctx) => {
      try {
        resolve(start(ctx, React))
      } catch (error) {
        reject(error)
      }
    })
  })
}

function start(ctx: ClientContext, React: React): void {
  const { sessions, slots } = ctx
  const connection = ctx.get('connection') as Connection
  const basics = {
    'connection.rpc.call': connection.rpc?.call,
    'sessions.list.getSnapshot': sessions.list?.getSnapshot,
    'sessions.list.subscribe': sessions.list?.subscribe,
    'slots.inject': slots.inject,
    'slots.register': slots.register,
  }
  for (const [name, method] of Object.entries(basics)) {
    if (typeof method !== 'function') throw new Error(`dsh's web shell has no ${name}`)
  }

  const navigation = new ShellNavigation({
    sessions,
    uiWorkspace: () => ctx.get('uiWorkspace'),
    workspaces: () => ctx.get('workspaces'),
  })
  const features = new ShellFeatures(ctx, navigation)
  const app = new App(features.reportedTo(connectHost(connection)), navigation, watchVisibility(ctx))

  ctx.effect(() => () => navigation.dispose())
  ctx.effect(() => fadeAimedTurns(app.aimedTurn))
  // Any request tells the host the new language.
  ctx.effect(() => locale.subscribe(() => app.refreshTimelines()))
  ctx.effect(shrinkComposerBelowTimeline)
  fillSlots(ctx, React, app, navigation, features)
  followCommands(ctx, app)
  addTurnRows(features)
  features.add('commandUi', 'commandUi', (inner) => addPicker(inner, app))
  // The command service runs a command with its caller's services.
  ctx.inject(['commandUi', 'sessions', 'remote', 'remote.commands'], (inner) => {
    inner.effect(() => features.start('commandUi', () => runRedoAtOnce(inner)))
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
