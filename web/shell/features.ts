import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import { SHELL_SERVICES, SHELL_SLOTS, type ShellFeature, type ShellSlot } from '../../shared/rpc.ts'
import type { Host } from '../app.ts'
import type { ShellNavigation } from './navigation.ts'

/** Services arrive in any order, so what is missing is looked at afresh for each request. */
export function reportingFeatures(
  host: Host,
  ctx: ClientContext,
  navigation: ShellNavigation,
  seated: ReadonlySet<ShellSlot>,
): Host {
  const missing = (): ShellFeature[] => [
    ...SHELL_SERVICES.filter((service) => !ctx.get(service)),
    ...(navigation.canOpen ? [] : (['navigation'] as const)),
    ...SHELL_SLOTS.filter((slot) => !seated.has(slot)),
  ]
  return {
    call(endpoint, request, signal) {
      const report = endpoint === 'timeline' && { shellLacks: missing() }
      return host.call(endpoint, { ...request, ...report }, signal)
    },
  }
}
