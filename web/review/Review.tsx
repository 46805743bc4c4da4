import type { JSX } from 'preact'
import type { ReviewProps } from './props.ts'

export function Review({ files }: ReviewProps): JSX.Element {
  return (
    <ul>
      {files.map((file) => (
        <li>{file.path}</li>
      ))}
    </ul>
  )
}
