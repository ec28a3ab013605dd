"""Runs the pipeline in the service: job records in Redis, and tasks over Celery."""
