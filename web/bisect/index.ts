export { BisectButton } from './BisectButton.tsx'
export { BisectPanel } from './BisectPanel.tsx'
export { verdictsOf } from './model.ts'
