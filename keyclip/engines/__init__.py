"""The two ways to run the pipeline: a local process pool, and Celery on Redis."""
