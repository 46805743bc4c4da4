import { signal } from '@preact/signals'
import type { ApplyOptions } from '../../shared/plan.ts'
import type { Refusal } from '../../shared/refusal.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { Host } from '../host.ts'

/** What the next attempt is told: the user's note, and on request an account of the work that is dropped. */
export class Lesson {
  /** Undefined until the user types. A retry then repeats the note that its turn had. */
  readonly note = signal<string | undefined>(undefined)
  readonly wantsAccount = signal(false)
  /** Undefined while it is being written. */
  readonly account = signal<string | undefined>(undefined)
  readonly refusal = signal<Refusal | undefined>(undefined)
  /** The place in the conversation whose account the user has edited. */
  #editedAt: string | undefined
  #place: string | undefined
  #writing: AbortController | undefined
  /** The account is one that was never sent, and stays until it is unticked. */
  #isCarried = false
  /** What to ask for without the tick. The host passes on an unsent account unless it is told not to. */
  #withoutAccount: false | undefined

  constructor(
    private readonly host: Host,
    private readonly session: string,
  ) {}

  /** The model gets only an account that has been on screen. */
  get isReady(): boolean {
    return !this.wantsAccount.value || this.account.value !== undefined
  }

  get options(): Pick<ApplyOptions, 'note' | 'account'> {
    return { note: this.note.peek(), account: this.wantsAccount.peek() ? this.account.peek() : this.#withoutAccount }
  }

  /** Starts from what the conversation that is rewound was given and has not sent. */
  carry({ note, account }: NonNullable<Timeline['waiting']>): void {
    this.note.value ??= note
    if (!account || this.#withoutAccount === false || this.wantsAccount.peek()) return
    this.#withoutAccount = false
    this.#isCarried = true
    this.account.value = account
    this.wantsAccount.value = true
  }

  tick(wantsAccount: boolean): void {
    this.#isCarried = false
    this.wantsAccount.value = wantsAccount
  }

  edit(account: string): void {
    this.#editedAt = this.#place
    this.account.value = account
  }

  /** Fetches the account for a plan. The user's edits stay for as long as the rewind goes to the same place. */
  async write(plan: string, place: string): Promise<void> {
    if (this.#isCarried || place === this.#editedAt) return
    this.#writing?.abort()
    const { signal: abort } = (this.#writing = new AbortController())
    this.#place = place
    this.#editedAt = this.account.value = this.refusal.value = undefined
    const reply = await this.host.call('account', { session: this.session, plan }, abort)
    if (abort.aborted) return
    if (reply.ok) this.account.value = reply.value
    else this.refusal.value = reply.refusal
  }
}
