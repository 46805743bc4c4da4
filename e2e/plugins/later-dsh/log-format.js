// For `node --import`. Shows the plugin, and nothing else, a dsh-session of log format 4 that has no `buildForkSeed`.
import { registerHooks } from 'node:module'

registerHooks({
  resolve(specifier, context, next) {
    const isOurs =
      specifier === '@deepseek-ai/dsh-session' && context.parentURL?.includes('/dsh-filesnap-timeline/lib/')
    if (!isOurs) return next(specifier, context)
    return { url: 'data:text/javascript,export const SESSION_FORMAT_VERSION = 4', shortCircuit: true }
  },
})
