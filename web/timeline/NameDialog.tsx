import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { MAX_NAME_LENGTH } from '../../shared/rpc.ts'
import type { Mark } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { unwrap } from '../request.ts'
import { common, describeProgress } from '../text/index.ts'
import { Button, Dialog, Notice, RefusalNotice, useRequest } from '../ui/index.ts'
import { text } from './text.ts'

/** Captures a named point. `onClose` gets the point, or nothing if the user cancels. */
export function NameDialog({ app, session, onClose }: SessionProps & { onClose(mark?: Mark): void }): JSX.Element {
  const [name, setName] = useState('')
  const request = useRequest<void>()
  const { isLoading: busy, refusal } = request
  const progress = busy && app.timeline(session).progress.value

  function submit(event: Event): void {
    event.preventDefault()
    if (!busy)
      void request.run(async () => onClose(unwrap(await app.host.call('mark', { session, name: name.trim() }))))
  }

  return (
    <Dialog title={text.nameAction} locked={busy} onClose={() => onClose()}>
      <form onSubmit={submit}>
        <div class="dialog-body stacked">
          <p class="muted">{text.nameIntro}</p>
          <input
            class="input"
            autofocus
            maxLength={MAX_NAME_LENGTH}
            aria-label={text.name}
            placeholder={text.nameExample}
            readOnly={busy}
            value={name}
            onInput={(event) => {
              setName(event.currentTarget.value)
              request.cancel()
            }}
          />
          {refusal?.code === 'bad-request' ? (
            <Notice tone="error">{text.nameReserved}</Notice>
          ) : (
            refusal && <RefusalNotice refusal={refusal} />
          )}
          {progress && <p role="status">{describeProgress(progress)}</p>}
        </div>
        <div class="dialog-actions">
          <Button disabled={busy} onClick={() => onClose()}>
            {common.cancel}
          </Button>
          <Button type="submit" variant="primary" icon={busy ? 'spinner' : undefined} disabled={name.trim() === ''}>
            {text.nameSave}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
