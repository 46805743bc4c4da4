import type { JSX } from 'preact'
import type { Controller, PreviewOpening } from '../controller.ts'
import { common } from '../text/index.ts'
import { Dialog, Loading } from '../ui/index.ts'

export function PreviewDialog({ app }: { app: Controller; opening: PreviewOpening }): JSX.Element {
  return (
    <Dialog title={common.preview} size="large" onClose={() => app.closeDialog()}>
      <Loading />
    </Dialog>
  )
}
