"""Drives the flow in the service: records in Redis, and steps over Celery."""
