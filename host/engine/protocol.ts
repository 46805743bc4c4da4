// The engine's private calls. The host starts
//   filesnap [--data-dir D] [--max-file-bytes N] [--max-entries N] [--min-free-bytes N] [--max-store-bytes N]
//            [--max-repository-bytes N] [--own-data DIR]… serve
// and writes {"id":1,"call":<name>,"workspace":<path>,"request":{…}}, with `conversation` and `parent` if a
// conversation asks. {"ping":true} gets a `pong` at once, whatever else the engine is doing. Lines with a call's id are any
// number of `call.progress` (a `Progress`), then `call.done {value}` or `error` (a `Refusal`), then `exit`.
// {"cancel":1} stops a call. A cancelled capture leaves no point, and a restore that has begun to write goes on.
import type { Answer, Call, Point, Timeline } from '../../shared/wire.ts'

export type {
  EnginePlanRequest,
  Meaning,
  Plan as EnginePlan,
  Point as OutlinedPoint,
  Timeline as StoredTimeline,
  TimelinePoint as StoredPoint,
} from '../../shared/wire.ts'

/** Joins variants such as `{ capture: … } | { fail: … }` into one type with a field for each. */
type ByName<Variants> = { [Variant in Variants as keyof Variant]: Variant[keyof Variant] }

export type Calls = {
  [Name in keyof ByName<Call>]: { request: ByName<Call>[Name]; value: Extract<Answer, { call: Name }>['value'] }
}

export type Place = Pick<Point, 'session' | 'kind' | 'turn' | 'step' | 'phase' | 'name'>

/** A timeline without the counts of what changed, which are slow to work out. */
export type Outline = Omit<Timeline, 'points' | 'turns' | 'halves'> & { points: Point[] }

/** These answer with `call.held {value}`, and keep their OS lock until they are cancelled or the engine ends. */
export type HeldCall = 'prepare' | 'lease' | 'watch' | 'followSaves'
