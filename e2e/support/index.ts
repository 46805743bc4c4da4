// All that a spec needs, in one import.
export { expect } from '@playwright/test'
export * from './dsh.ts'
export * from './fixtures.ts'
export * from './model.ts'
export * from './session.ts'
export * from './shell.ts'
export * from './steps.ts'
export * from './tree.ts'
