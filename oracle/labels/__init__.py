"""The `labels` component: its data model and reference implementation (docs/rules/labels.md)."""
