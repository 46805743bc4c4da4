import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import * as React from 'react'
import { LAZY_ROUTE, PACKAGE_NAME } from '../shared/rpc.ts'

// The shell refuses to start if this script throws or lacks a service, so it asks for none and only loads the rest.
export const inject: string[] = []

export function apply(ctx: ClientContext): void {
  ctx.effect(() => {
    let unloaded = false
    import(/* @vite-ignore */ `${LAZY_ROUTE}shell.js`)
      .then(({ mount }: typeof import('./shell/mount.ts')) => unloaded || mount(ctx, React))
      .catch((error: unknown) => console.error(PACKAGE_NAME, error))
    return () => {
      unloaded = true
    }
  })
}
