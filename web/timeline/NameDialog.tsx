import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { Refusal } from '../../shared/refusal.ts'
import { MAX_NAME_LENGTH } from '../../shared/rpc.ts'
import type { Mark } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { common, describeProgress } from '../text/index.ts'
import { Button, Dialog, Notice, RefusalNotice } from '../ui/index.ts'
import { text } from './text.ts'

/** Captures a named point. `onClose` gets the point, or nothing if the user cancels. */
export function NameDialog({ app, session, onClose }: SessionProps & { onClose(mark?: Mark): void }): JSX.Element {
  const [name, setName] = useState('')
  const [busy, setBusy] = useState(false)
  const [refusal, setRefusal] = useState<Refusal>()
  const progress = busy && app.timeline(session).progress.value

  async function submit(event: Event): Promise<void> {
    event.preventDefault()
    if (busy) return
    setBusy(true)
    const result = await app.host.call('mark', { session, name: name.trim() })
    setBusy(false)
    if (result.ok) onClose(result.value)
    else setRefusal(result.refusal)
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
              setRefusal(undefined)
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
