import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import { SHELL_FEATURES, type ShellFeature } from '../../shared/rpc.ts'
import type { Host } from '../app.ts'
import type { ShellNavigation } from './navigation.ts'

/** Services arrive in any order, so what is missing is looked at afresh for each request. */
export function reportingFeatures(host: Host, ctx: ClientContext, navigation: ShellNavigation): Host {
  const isMissing = (feature: ShellFeature): boolean =>
    feature === 'navigation' ? !navigation.canOpen : !ctx.get(feature)
  return {
    call(endpoint, request, signal) {
      const report = endpoint === 'timeline' && { shellLacks: SHELL_FEATURES.filter(isMissing) }
      return host.call(endpoint, { ...request, ...report }, signal)
    },
  }
}
