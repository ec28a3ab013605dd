"""What all of Keyclip's services share. `keyclip.client` is the public Python interface."""
