export { BisectButton } from './BisectButton.tsx'
export { BisectPanel } from './BisectPanel.tsx'
export { bisectOf } from './model.ts'
