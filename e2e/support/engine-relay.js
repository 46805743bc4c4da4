#!/usr/bin/env node
// Passes lines between the host and the real engine, and strikes once as fault.json in the dsh home says.
import { spawn } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

const args = process.argv.slice(2)
const faultFile = join(args[args.indexOf('--own-data') + 1] ?? '', 'fault.json')
const engine = spawn(process.env.FILESNAP_ENGINE ?? '', args, { stdio: ['pipe', 'pipe', 'inherit'] })
const calls = new Map()
/** The latest line of each answer, which the next one waits for. */
const answers = new Map()

/**
 * Lets the engine run for only an instant between two reports of progress, until the call is answered.
 * @param {number} id
 */
async function crawl(id) {
  while (calls.has(id)) {
    engine.kill('SIGSTOP')
    await sleep(200)
    engine.kill('SIGCONT')
    await sleep(10)
  }
}

/** @type {(line: string, target: NodeJS.WritableStream, onAnswer: boolean) => Promise<void>} */
async function relay(line, target, onAnswer) {
  const { id, call, type } = JSON.parse(line)
  if (call) calls.set(id, call)
  const fault = existsSync(faultFile) && JSON.parse(readFileSync(faultFile, 'utf8') || 'null')
  const isTarget = fault && fault.call === calls.get(id)
  if (isTarget && fault.crawl && call) void crawl(id)
  if (isTarget && Boolean(fault.onAnswer) === onAnswer && type !== 'call.progress') {
    calls.delete(id)
    writeFileSync(faultFile, 'null')
    if (fault.action === 'kill-dsh') process.kill(process.ppid, 'SIGKILL')
    if (fault.action !== 'stall') return void engine.kill('SIGKILL')
    while (existsSync(faultFile)) await sleep(20)
  }
  target.write(`${line}\n`)
}

createInterface({ input: process.stdin })
  .on('line', (line) => relay(line, engine.stdin, false))
  .on('close', () => engine.stdin.end())
createInterface({ input: engine.stdout }).on('line', (line) => {
  const { id } = JSON.parse(line)
  answers.set(
    id,
    Promise.resolve(answers.get(id)).then(() => relay(line, process.stdout, true)),
  )
})
engine.on('close', (code) => process.exit(code ?? 1))
