import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import { PACKAGE_NAME, SHELL_FEATURES, type ShellFeature } from '../../shared/rpc.ts'
import type { Host } from '../host.ts'
import { locale } from '../text/index.ts'
import type { ShellNavigation } from './navigation.ts'

/** Tracks which features work in this shell. A feature counts as missing until its set-up has succeeded. */
export class ShellFeatures {
  readonly #working = new Set<ShellFeature>()

  constructor(
    private readonly ctx: ClientContext,
    private readonly navigation: ShellNavigation,
  ) {}

  /** Sets a feature up whenever its service is there. `setUp` returns a disposer. */
  add(feature: ShellFeature, service: string, setUp: (ctx: ClientContext) => () => void): void {
    this.ctx.inject([service], (ctx) => void ctx.effect(() => this.start(feature, () => setUp(ctx))))
  }

  /** Sets a feature up now, and returns a disposer. If `setUp` throws, only this feature is lost. */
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
   * Adds the missing features and the page's language to requests, for the health check and for typed commands. Each
   * request repeats them, because services arrive in any order and dsh may restart.
   */
  reportedTo(host: Host): Host {
    const works = (feature: ShellFeature): boolean =>
      feature === 'navigation' ? this.navigation.canOpen : this.#working.has(feature)
    return {
      call(endpoint, request, signal) {
        const isTimeline = endpoint === 'timeline' || endpoint === 'timelineUpdate'
        const report = isTimeline && { shellLacks: SHELL_FEATURES.filter((feature) => !works(feature)) }
        return host.call(endpoint, Object.assign({ locale: locale.peek(), ...report }, request), signal)
      },
    }
  }
}
