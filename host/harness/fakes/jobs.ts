import { type Line, since } from './lines.ts'

/** packages/jobs/jobs/src/{index,types,view}.ts. 0.1.7 replaced agents with session ids, and the listener with events. */
export function fakeJobs(line: Line) {
  const jobs = []
  const listeners = new Set<(event: object) => void>()
  const listen = (listener) => (listeners.add(listener), () => listeners.delete(listener))
  const announce = (type: string) => listeners.forEach((listener) => listener({ type }))
  const ownedBy = (owner) => jobs.filter((job) => job.owner === owner)

  function end(job, status: string) {
    job.status = status
    announce('settled')
  }
  function kill(id, owner) {
    const job = ownedBy(owner).find((candidate) => candidate.id === id)
    if (!job) throw new Error(`job ${id} belongs to another session`)
    end(job, 'killed')
  }

  const before = {
    onJobsChanged: listen,
    list: (agent) => ownedBy(agent?.id).map(({ owner, ...job }) => ({ ...job, ownerSession: owner })),
    kill: (id, agent) => kill(id, agent?.id),
  }
  const after = {
    events: {
      subscribe(filter, listener) {
        if (filter.owners !== 'all') throw new Error('this fake only knows the filter for all owners')
        return listen(listener)
      },
    },
    list: (session) => ownedBy(session).map((job) => ({ ...job })),
    kill,
  }
  const unknown = { watch: listen, query: async () => jobs }

  return {
    service: line === 'unknown' ? unknown : since('0.1.7', line) ? after : before,
    start(owner: string, label: string) {
      const job = { id: `bash-${jobs.length}`, kind: 'bash', label, owner, status: 'running' }
      jobs.push(job)
      announce('registered')
      return job
    },
    end,
  }
}
