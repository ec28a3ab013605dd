"""The checks of `keyclip doctor`. They download nothing, and leave nothing behind."""
