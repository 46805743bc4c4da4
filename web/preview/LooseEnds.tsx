import type { JSX } from 'preact'
import { describeLooseEnd } from '../../shared/text/loose-ends.ts'
import { visibleName } from '../paths.ts'
import { Checkbox, Notice } from '../ui/index.ts'
import type { PreviewModel } from './model.ts'
import { text } from './text.ts'

/** What the ticked files will not settle, each with the command that would. */
export function LooseEnds({ model }: { model: PreviewModel }): JSX.Element {
  return (
    <>
      {model.looseEnds.value.map((end) => (
        <Notice tone={end.kind === 'packages' || (end.kind === 'git' && end.remedy) ? 'warning' : 'info'}>
          <div class="preview-loose-end">
            <p>{describeLooseEnd(end, visibleName)}</p>
            {end.remedy && (
              <Checkbox
                label={text.thenRun}
                checked={model.runsRemedy(end)}
                onChange={(runs) => model.setRemedy(end, runs)}
              >
                <code>{visibleName(end.remedy.line)}</code>
              </Checkbox>
            )}
          </div>
        </Notice>
      ))}
    </>
  )
}
