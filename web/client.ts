// The shell refuses to start if this script throws or lacks a service, so it asks for none and only loads the rest.
import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import * as React from 'react'
import { LAZY_ROUTE, PACKAGE_NAME, RPC_CHANNEL } from '../shared/rpc.ts'
import { showLoadFailure } from './shell/load-failure.ts'

type App = typeof import('./shell/mount.ts')

/** A shell that has not offered its services by then has other ones than we know. */
const START_WAIT_MS = 30_000

export const inject: string[] = []

/** Relative to the page, which a proxy may serve below a path. */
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
