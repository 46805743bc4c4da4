import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import { PACKAGE_NAME, SHELL_FEATURES, type ShellFeature } from '../../shared/rpc.ts'
import type { Host } from '../app.ts'
import { locale } from '../text/index.ts'
import type { ShellNavigation } from './navigation.ts'

/** What works in this shell. A feature counts only once its set-up has succeeded, whatever the reason if it has not. */
export class ShellFeatures {
  readonly #ctx: ClientContext
  readonly #navigation: ShellNavigation
  readonly #working = new Set<ShellFeature>()

  constructor(ctx: ClientContext, navigation: ShellNavigation) {
    this.#ctx = ctx
    this.#navigation = navigation
  }

  /** Sets a feature up whenever its service is there. `setUp` returns what undoes it. */
  add(feature: ShellFeature, service: string, setUp: (ctx: ClientContext) => () => void): void {
    this.#ctx.inject([service], (ctx) => void ctx.effect(() => this.start(feature, () => setUp(ctx))))
  }

  /** Sets a feature up now, and returns what undoes it. A throw costs only this feature. */
  start(feature: ShellFeature, setUp: () => () => void): () => void {
    try {
      const undo = setUp()
      this.#working.add(feature)
      return () => {
        this.#working.delete(feature)
        undo()
      }
    } catch (error) {
      console.warn(PACKAGE_NAME, feature, error)
      return () => {}
    }
  }

  /**
   * Tells the host what is missing, for its health check, and the language to answer typed commands in.
   * Services arrive in any order and dsh may restart, so each request says it anew.
   */
  reportedTo(host: Host): Host {
    const works = (feature: ShellFeature): boolean =>
      feature === 'navigation' ? this.#navigation.canOpen : this.#working.has(feature)
    return {
      call(endpoint, request, signal) {
        const isTimeline = endpoint === 'timeline' || endpoint === 'timelineUpdate'
        const report = isTimeline && { shellLacks: SHELL_FEATURES.filter((feature) => !works(feature)) }
        return host.call(endpoint, Object.assign({ locale: locale.peek(), ...report }, request), signal)
      },
    }
  }
}
