// The shell refuses to start if this script throws or lacks a service. So this script asks for no service, and only
// loads the app.
import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import * as React from 'react'
import { LAZY_ROUTE, PACKAGE_NAME, RPC_CHANNEL } from '../shared/rpc.ts'
import { showLoadFailure } from './shell/load-failure.ts'

type App = typeof import('./shell/mount.ts')

/** If the shell has not offered its services after this long, it lacks the ones that we need. */
const START_WAIT_MS = 30_000

export const inject: string[] = []

/** The route is relative to the page, because a proxy may serve dsh below a path. */
const importFrom = (route: string): Promise<App> =>
  import(/* @vite-ignore */ new URL(`.${route}shell.js`, document.baseURI).href)

export function apply(ctx: ClientContext): void {
  ctx.effect(() => {
    let unloaded = false
    let hideFailure: (() => void) | undefined
    const timer = setTimeout(() => fail("dsh's web shell lacks a service that the plugin needs"), START_WAIT_MS)
    function reset(): void {
      clearTimeout(timer)
      hideFailure?.()
    }
    function fail(cause: unknown): void {
      reset()
      console.error(PACKAGE_NAME, cause)
      if (!unloaded) hideFailure = showLoadFailure(cause)
    }

    importFrom(LAZY_ROUTE)
      // dsh Desktop may have no web server.
      .catch((error: unknown) => importFrom(`/api${RPC_CHANNEL}/lazy/`).catch(() => Promise.reject(error)))
      .then(({ mount }) => (unloaded ? undefined : mount(ctx, React)))
      .then(reset, fail)
    return () => {
      unloaded = true
      reset()
    }
  })
}
