"""`python -m keyclip` runs the `keyclip` command. It is found by name, as this package imports no service."""

from runpy import run_module

if __name__ == "__main__":
    run_module("keyclip_cli", run_name="__main__")
