"""The `keyclip` command: the only code that imports several services."""
