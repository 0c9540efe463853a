"""The `runtime` component: its data model and reference implementation (docs/rules/runtime.md)."""
