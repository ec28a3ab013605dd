"""The table of steps, and all that runs it alike in both engines: keys, planning, a job's state and the step runner."""
