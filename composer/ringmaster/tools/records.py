"""What the JSON of a drill and of a profile have in common."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A later release may add fields."""

    model_config = ConfigDict(frozen=True, strict=True, extra="ignore")


class Stamp(Record):
    name: str
    variant: str
    digest: str
