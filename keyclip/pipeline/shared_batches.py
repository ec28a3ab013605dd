"""Lets the small tasks of several jobs share one batch of a model."""

from collections.abc import Sequence

from keyclip.pipeline.step import Part
from keyclip.pipeline.table import STEPS_BY_NAME
from keyclip.pipeline.task import Task


def room_in_batch(tasks: Sequence[Task]) -> int:
    """How many more parts the first task's step would take."""
    step = STEPS_BY_NAME.get(tasks[0].step)
    size = step.batch_size if step and step.shares_batches else 0
    return max((size or 0) - sum(len(task.parts) for task in tasks), 0)


def can_join(tasks: Sequence[Task], other: Task) -> bool:
    is_alike = (other.step, other.recipe, other.options) == (tasks[0].step, tasks[0].recipe, tasks[0].options)
    return is_alike and len(other.parts) <= room_in_batch(tasks)


def joined(tasks: Sequence[Task]) -> Task:
    """It writes the artifacts of them all, each under its own job's keys. Their videos are numbered anew."""
    videos = [(index, video) for index, task in enumerate(tasks) for video in task.sources]
    numbers: dict[tuple[int, int | None], int] = {video: number for number, video in enumerate(videos)}

    def renumbered(index: int, part: Part) -> Part:
        return Part(numbers[index, part.video], part.item)

    changes = {
        "parts": [renumbered(index, part) for index, task in enumerate(tasks) for part in task.parts],
        "sources": {numbers[index, video]: tasks[index].sources[video] for index, video in videos},
        "input_keys": {
            name: [
                (renumbered(index, part), key)
                for index, task in enumerate(tasks)
                for part, key in task.input_keys[name]
            ]
            for name in tasks[0].input_keys
        },
        "output_keys": [keys for task in tasks for keys in task.output_keys],
    }
    return tasks[0].model_copy(update=changes)
