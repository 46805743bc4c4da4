import type { Result } from '../shared/refusal.ts'
import type { Endpoint, Endpoints } from '../shared/rpc.ts'

/** The connection to the plugin's other half, which runs in dsh. */
export interface Host {
  /** A call never throws: a lost connection or an abort comes back as a refusal. */
  call<Name extends Endpoint>(
    endpoint: Name,
    request: Endpoints[Name]['request'] & { session: string },
    signal?: AbortSignal,
  ): Promise<Result<Endpoints[Name]['value']>>
}
