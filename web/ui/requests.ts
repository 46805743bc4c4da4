import { type Inputs, useLayoutEffect, useMemo } from 'preact/hooks'
import { type Load, Request } from '../request.ts'

/** A view's own request. It is cancelled and replaced when `subject` changes, and cancelled when the view goes. */
export function useRequest<Value>(subject: Inputs = []): Request<Value> {
  const request = useMemo(() => new Request<Value>(), subject)
  useLayoutEffect(() => () => request.cancel(), [request])
  return request
}

/** Loads when the view appears, and again when `inputs` change. */
export function useLoad<Value>(load: Load<Value>, inputs: Inputs, options?: { keep: boolean }): Request<Value> {
  const request = useRequest<Value>()
  useLayoutEffect(() => void request.run(load, options), inputs)
  return request
}
