"""/v1/recipe: tells a caller whether a result that it has would come out the same again."""

from fastapi import APIRouter

from keyclip.pipeline.recipe import Recipe
from keyclip_gateway.job_access import AllJobs

router = APIRouter(prefix="/v1/recipe", tags=["jobs"])


@router.get("")
def get_recipe(jobs: AllJobs) -> Recipe:
    """An id for the pipeline, and one for each model of the workers that are ready."""
    return jobs.dispatcher.presence.offered_recipe()
