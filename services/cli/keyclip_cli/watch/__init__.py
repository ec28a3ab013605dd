"""`keyclip watch`: follows a recorder's folder, and keeps a table, a page and a recap for each camera and day."""
