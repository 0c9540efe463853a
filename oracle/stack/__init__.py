"""The `stack` component: its data model and reference implementation (docs/rules/stack.md)."""
