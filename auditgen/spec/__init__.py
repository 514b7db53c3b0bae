"""The spec: its pydantic models, and YAML errors with line numbers."""
