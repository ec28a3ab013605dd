"""Reads back what the command wrote to a folder."""

import csv


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def index_of(folder):
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["video"]: row for row in csv.DictReader(file)}
