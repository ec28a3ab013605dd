"""The schema of a job, from which the page's types are generated, requires just the fields that are always sent."""

from keyclip.schemas.job import Job


def test_only_fields_that_can_be_absent_are_optional():
    job = Job.model_json_schema(mode="serialization")
    optional = {
        f"{schema['title']}.{name}"
        for schema in (job, *job["$defs"].values())
        for name in schema["properties"].keys() - set(schema.get("required", ()))
    }
    assert optional == {"Clip.greedy_caption", "Failure.video"}
