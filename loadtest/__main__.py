# First, as it makes sockets and threads cooperative for all that is imported after it.
import locust  # noqa: F401

from loadtest.command_line import main

main()
