import { once } from 'node:events'
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net'

/** Keeps a shell command of the agent's running. It waits on loopback, which is all that both sandboxes share with us. */
export class Gate {
  readonly #reached = Promise.withResolvers<void>()
  readonly #opened = Promise.withResolvers<void>()
  readonly #server: Server = createServer((socket: Socket) => {
    socket.unref().on('error', () => {})
    this.#reached.resolve()
    void this.#opened.promise.then(() => socket.end())
  }).unref()

  static async start(): Promise<Gate> {
    const gate = new Gate()
    await once(gate.#server.listen(0, '127.0.0.1'), 'listening')
    return gate
  }

  get command(): string {
    return `cat < /dev/tcp/127.0.0.1/${(this.#server.address() as AddressInfo).port}`
  }

  reached(): Promise<void> {
    return this.#reached.promise
  }

  open(): void {
    this.#opened.resolve()
  }
}
